// One step of stochastic variational inference (Hensman et al. 2013) on a minibatch.
#pragma once
#include <optional>

#include "gp/sparse/passes.hpp"

namespace kernfold {
// The best posterior for a running estimate of the statistics' gram + spread.
struct RunningPosterior {
  InducingPosterior q;
  Matrix information;  // The inverse of q's covariance, less I.
};

// `statistics` are of a minibatch, with residuals from q's mean, and scaled up to all the rows.
// Returns the estimate of the bound at q, without the inputs' KL term; adds the part of its
// gradient that sum_gradients() leaves out; and takes a natural-gradient step of this `rate`.
// A rate of 1 on all the rows reaches the collapsed bound's posterior. Empty on failure.
//
// The gradient is for a mean that follows the basis by carry_mean(). Holding the whitened mean
// instead would move the fitted function with every step, which at a million rows swamps the rest.
std::optional<double> natural_step(const InducingBasis& basis, const Statistics& statistics,
                                   double rate, RunningPosterior& posterior,
                                   BasisGradient& gradient);

// The mean in the basis `to` whose function has the same values at its inducing points. Those must
// be as many as in `from`.
Matrix carry_mean(const InducingBasis& from, const InducingBasis& to, const Matrix& mean);
}  // namespace kernfold
