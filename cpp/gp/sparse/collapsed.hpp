// The bound of Titsias (2009) and Titsias and Lawrence (2010), in which the posterior over the
// inducing values is always the best one.
#pragma once
#include <optional>

#include "gp/likelihood.hpp"
#include "gp/sparse/gaps.hpp"
#include "gp/sparse/passes.hpp"

namespace kernfold {
// Sets q from the statistics of all the rows, taken with no weights, and returns the bound without
// the inputs' KL term. Data with gaps need their solver and `features`.
std::optional<double> collapse(const Statistics& statistics, InducingPosterior& q,
                               const GapSolver* gaps = nullptr, const Matrix* features = nullptr);

// A lower bound on log p(Y | X), or on its expectation if X is uncertain, in O(n m^2) operations.
//
// Its theta is the inducing inputs (m, q), row by row, and then the kernel's theta. A row of X is
// a known input, or the q means and then the q log variances of an uncertain one.
class CollapsedBound final : public Likelihood {
 public:
  // Refers to Y, which must outlive it. Beyond Y it holds O(m (m + D)) numbers for each thread,
  // and O(n m) if Y has gaps.
  CollapsedBound(RowMatrixView Y, InducingBasis basis, Index m, Index q, Vector extra_noise = {});

  Index count_rows() const override { return Y_.rows(); }
  Index count_theta() const override { return m_ * q_ + basis_.covariance().count_theta(); }
  std::optional<double> evaluate(RowMatrixView X, VectorView theta, RowMatrix* dX,
                                 Vector* d_theta) override;

  const InducingPosterior& posterior() const { return posterior_; }  // Of the last evaluate().

 private:
  RowMatrixView Y_;
  InducingBasis basis_;
  Index m_, q_;
  Vector extra_noise_;
  std::optional<GapSolver> gaps_;
  InducingPosterior posterior_;
  Matrix features_;
  RowMatrix variance_, d_mean_, d_variance_;
};

// The gradient in the layout of that theta.
Vector flatten(const InducingBasis& basis, const BasisGradient& gradient);
}  // namespace kernfold
