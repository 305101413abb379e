// Latents as smooth functions of their data rows (Lawrence and Quinonero-Candela 2006).
#pragma once
#include <memory>

#include "gp/latent/map.hpp"
#include "linalg/cholesky.hpp"

namespace kernfold {
// Kernel ridge regression on the data: X = G (G + ridge I)^-1 V, for a Gram matrix G. That spans
// the same maps as the paper's X = G B, but the weights V (n, q) are close to the latents, so the
// descent is not slowed by G's condition number.
class KernelRidgeLatents final : public LatentMap {
 public:
  // `factor` is that of G + ridge I.
  KernelRidgeLatents(std::shared_ptr<const Cholesky> factor, double ridge, Index q);
  Index size() const override { return factor_->size() * q_; }
  void forward(VectorView weights, RowMatrix& X) override;
  void backward(VectorView weights, const RowMatrix& dX, Eigen::Ref<Vector> d_weights) override;

 private:
  RowMatrix smooth(const double* values) const;

  std::shared_ptr<const Cholesky> factor_;
  double ridge_;
  Index q_;
};

// X = [tanh([Y 1] A) 1] B for inputs Y (n, d). The weights are A and then B, column by column.
class NetworkLatents final : public LatentMap {
 public:
  NetworkLatents(RowMatrixView Y, Index hidden, Index q);
  Index size() const override { return inputs_.cols() * hidden_ + (hidden_ + 1) * q_; }
  void forward(VectorView weights, RowMatrix& X) override;
  void backward(VectorView weights, const RowMatrix& dX, Eigen::Ref<Vector> d_weights) override;

  // The weights whose latents come nearest to `target`, by descent from `weights`.
  Vector imitate(RowMatrixView target, VectorView weights, Index iterations);

 private:
  Eigen::Map<const Matrix> first_layer(VectorView weights) const;
  Eigen::Map<const Matrix> second_layer(VectorView weights) const;

  Index hidden_, q_;
  Matrix inputs_, activations_;  // Each with a last column of ones.
};
}  // namespace kernfold
