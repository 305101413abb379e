#pragma once
#include "gp/latent/anchors.hpp"
#include "gp/posterior.hpp"

namespace kernfold {
// Finds each row's Gaussian over its latent, given the posterior over functions. The mean minimises
//
//   sum over observed columns of ((y - m(x))^2 + c(x)) / (2 noise)  -  log prior(x),
//
// which is the row's own term of the variational bound to first order in its variance, and the
// variances are the inverse diagonal of that function's Gauss-Newton curvature. Latent dimensions
// differ in curvature by factors of thousands, so Newton steps take a fraction of the rounds that
// RowPlacer's would. Threads may share it.
class NewtonPlacer {
 public:
  // `anchors` (k, q) are latents that cover the data. `noise` is the kernel's white noise.
  NewtonPlacer(std::shared_ptr<const Posterior> posterior, RowMatrixView anchors, double noise);

  struct Placed {
    RowMatrix mean, variance;
  };

  // The priors have a row for each row of Y, or one for all. Each row descends from its nearest
  // anchor, and from others only if noise does not explain what is left. Its result is the same,
  // to the bit, whatever rows come with it.
  Placed place(RowMatrixView Y, RowMatrixView prior_mean, RowMatrixView prior_variance) const;

 private:
  class Task;

  std::shared_ptr<const Posterior> posterior_;
  Anchors anchors_;
  double noise_;
  Vector nudges_;  // For the finite differences that give the curvature.
};
}  // namespace kernfold
