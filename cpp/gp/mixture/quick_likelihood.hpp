#pragma once
#include "gp/exact_likelihood.hpp"
#include "gp/hmc.hpp"
#include "gp/sparse/collapsed.hpp"

namespace kernfold {
// The exact likelihood of Y or, while that is cheaper, a bound that stays within a few nats of it.
// A smooth warp of a few hundred latents has a rank of some tens, so the bound is often several
// times quicker. Theta is the kernel's alone: the inducing points move only in renew().
class QuickLikelihood final : public Likelihood {
 public:
  // Exact until the first renew(). `basis` gives the kernel.
  QuickLikelihood(RowMatrix Y, InducingBasis basis);

  // Chooses inducing points among these latents, or none if it would take too many.
  void renew(RowMatrixView X, VectorView theta, Random& random);
  Index count_inducing() const { return bound_ ? inducing_.rows() : 0; }

  Index count_rows() const override { return Y_.rows(); }
  Index count_theta() const override { return exact_.count_theta(); }
  std::optional<double> evaluate(RowMatrixView X, VectorView theta, RowMatrix* dX,
                                 Vector* d_theta) override;

 private:
  RowMatrix Y_, inducing_;
  InducingBasis basis_;
  ExactLikelihood exact_;
  std::unique_ptr<CollapsedBound> bound_;
  Vector all_, d_all_;  // The bound's theta, and the gradient by it.
};
}  // namespace kernfold
