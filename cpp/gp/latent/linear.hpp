// Latents as a linear projection of features (Jiang, Gao, Wang and Zheng 2012).
#pragma once
#include <vector>

#include "gp/latent/map.hpp"
#include "gp/latent/prior.hpp"

namespace kernfold {
// X = F W for features F (n, r). The weights are W (r, q), row by row.
class LinearLatents final : public LatentMap {
 public:
  LinearLatents(Matrix F, Index q);
  Index size() const override { return F_.cols() * q_; }
  void forward(VectorView weights, RowMatrix& X) override;
  void backward(VectorView weights, const RowMatrix& dX, Eigen::Ref<Vector> d_weights) override;

 private:
  Matrix F_;
  Index q_;
};

// A standard normal prior on a projection's weights W, which it recovers as A' X for A (n, r).
class ProjectionPrior : public LatentPrior {
 public:
  explicit ProjectionPrior(Matrix A) : A_(std::move(A)) {}
  double evaluate(RowMatrixView X, RowMatrix& dX) const final;

 private:
  // A further term, in X and G = W' W. Adds its gradients.
  virtual double extra(RowMatrixView, const Matrix& /*G*/, RowMatrix&, Matrix& /*dG*/) const {
    return 0;
  }

  Matrix A_;
};

// That prior, times a power of the criterion of heteroscedastic discriminant analysis: how much
// likelier the latents are under one Gaussian for each class than under one for all.
//
//   weight / 2 * sum_c n_c (log |S + shrinkage G| - log |S_c + shrinkage G|)
//
// S is the latents' covariance, and S_c that of class c with `pooling` rows of the mean one added.
// A classifier's evidence hears only from rows near a boundary; this term hears from them all.
// One more log |S + shrinkage G| / 2 keeps a direction that is not needed from vanishing.
class ClassProjectionPrior final : public ProjectionPrior {
 public:
  // `labels` are 0, 1, ..., with none left out.
  ClassProjectionPrior(Matrix A, std::vector<Index> labels, double weight, double pooling,
                       double shrinkage);

 private:
  double extra(RowMatrixView X, const Matrix& G, RowMatrix& dX, Matrix& dG) const override;

  std::vector<std::vector<Index>> members_;
  double weight_, pooling_, shrinkage_;
};
}  // namespace kernfold
