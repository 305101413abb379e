// The parts that make the latent engine Bayesian. A row of X is q means, then q log variances.
#pragma once
#include "gp/latent/map.hpp"
#include "gp/latent/prior.hpp"

namespace kernfold {
// Minus the KL divergence of each row's Gaussian from its prior.
class GaussianDivergence final : public LatentPrior {
 public:
  // The prior's means and variances are (n, q), or both empty for the standard normal.
  GaussianDivergence(RowMatrix mean, RowMatrix variance);
  double evaluate(RowMatrixView X, RowMatrix& dX) const override;

 private:
  RowMatrix mean_, variance_;
};
}  // namespace kernfold
