// Latents as a linear projection of features (Jiang, Gao, Wang and Zheng 2012).
#pragma once
#include <vector>

#include "gp/latent/map.hpp"
#include "gp/latent/prior.hpp"
#include "linalg/rows.hpp"

namespace kernfold {
// Latents that are given, so that a fit moves only theta.
class FixedLatents final : public LatentMap {
 public:
  explicit FixedLatents(RowMatrix X) : X_(std::move(X)) {}
  Index size() const override { return 0; }
  void forward(VectorView, RowMatrix& X) override { X = X_; }
  void backward(VectorView, const RowMatrix&, Eigen::Ref<Vector>) override {}

 private:
  RowMatrix X_;
};

// A matrix that many thin ones will be multiplied by. A general product would copy it each time.
class Factor {
 public:
  explicit Factor(Matrix A) : stored_(std::move(A)), columns_(Rows::of_columns(stored_)) {}
  Factor(const Factor&) = delete;

  Index rows() const { return stored_.rows(); }
  Index cols() const { return stored_.cols(); }
  Matrix times(MatrixView B) const { return columns_.transposed_times(B); }
  Matrix transposed_times(MatrixView B) const { return columns_.times(B); }

 private:
  Matrix stored_;
  Rows columns_;
};

// X = F W for features F (n, r). The weights are W (r, q), row by row.
class LinearLatents final : public LatentMap {
 public:
  LinearLatents(Matrix F, Index q);
  Index size() const override { return F_.cols() * q_; }
  void forward(VectorView weights, RowMatrix& X) override;
  void backward(VectorView weights, const RowMatrix& dX, Eigen::Ref<Vector> d_weights) override;

 private:
  Factor F_;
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

  Factor A_;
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
