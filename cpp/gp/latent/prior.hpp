#pragma once
#include "linalg/types.hpp"

namespace kernfold {
// log p(X) for latents X (n, q), up to a constant.
class LatentPrior {
 public:
  virtual ~LatentPrior() = default;
  virtual double evaluate(RowMatrixView X, RowMatrix& dX) const = 0;  // Adds to dX.

  // A prior may have hyperparameters of its own. They are set before evaluate(), which returns
  // minus infinity where it is undefined, and their gradient is read after it.
  virtual Index count_theta() const { return 0; }
  virtual void set_theta(VectorView) {}
  virtual void theta_gradient(Eigen::Ref<Vector>) const {}
};

class NormalPrior final : public LatentPrior {
 public:
  double evaluate(RowMatrixView X, RowMatrix& dX) const override {
    dX -= X;
    return -0.5 * X.squaredNorm();
  }
};

// The normal prior on the directions of X's columns, with their lengths held near sqrt(n). With a
// plain normal prior, a kernel that can absorb the latents' scale lets them shrink without end.
class UnitScalePrior final : public LatentPrior {
 public:
  double evaluate(RowMatrixView X, RowMatrix& dX) const override {
    double value = 0;
    for (Index q = 0; q < X.cols(); ++q) {
      const double variance = X.col(q).squaredNorm() / X.rows();
      value += 0.5 * X.rows() * (std::log(variance) - variance);
      dX.col(q) += (1 / variance - 1) * X.col(q);
    }
    return value;
  }
};
}  // namespace kernfold
