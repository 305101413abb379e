#pragma once
#include "gp/hmc.hpp"
#include "gp/latent/transitions.hpp"
#include "gp/posterior.hpp"

namespace kernfold {
// Continues latent paths with a fitted model's dynamics. Threads may share it.
//
// A few strides say nothing of what happens beside their loop, so the process alone drifts off it
// and then freezes. Each step is therefore steered by the nearest training path that runs past the
// latent: it moves a share, `pull`, of the way across to that path, and the further off it is, the
// more it takes that path's step for its own. A path's end attracts nothing, so it cannot stall.
class Forecaster {
 public:
  // `dynamics` has the covariance given, and was learned from the transitions of `latents`.
  // `guides` is 1 for each latent whose step to the next may steer, and 0 for the others.
  Forecaster(std::shared_ptr<const Posterior> dynamics, Covariance covariance,
             Transitions transitions, RowMatrixView latents, VectorView guides);

  // The next latents (steps, q), each at its mean. `past` holds the last `order`, newest first.
  RowMatrix mean_path(VectorView past, Index steps, double pull) const;

  // One draw (steps, q) for each seed, stacked. The steps of a path share one function, so each
  // is drawn given the path's earlier ones, of which the first kRemembered are kept.
  RowMatrix sample(VectorView past, Index steps, double pull,
                   const std::vector<Random::result_type>& seeds) const;

  static constexpr Index kRemembered = 1000;

 private:
  class Draw;

  // Runs some paths in step, so that they share the passes over the factor.
  void run(VectorView past, double pull, std::vector<Draw>& draws,
           Eigen::Ref<RowMatrix> paths) const;
  Vector steer(const Vector& x, const Vector& step, double pull) const;

  std::shared_ptr<const Posterior> dynamics_;
  Covariance covariance_;
  Transitions transitions_;
  Matrix origins_, strides_;        // (n - 1, q): each training latent, and its step to the next.
  Eigen::ArrayXd squared_strides_;  // Zero for those that do not steer.
  double reach_;                    // Their mean.
};
}  // namespace kernfold
