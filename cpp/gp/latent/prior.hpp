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
}  // namespace kernfold
