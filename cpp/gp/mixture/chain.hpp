// The sampler of the warped mixture (Iwata, Duvenaud and Ghahramani 2013).
#pragma once
#include "gp/latent/fit.hpp"
#include "gp/mixture/partition.hpp"
#include "gp/mixture/quick_likelihood.hpp"

namespace kernfold {
// A Markov chain over the latents X, the likelihood's theta and the labels. A step draws the labels
// given X, and then X and theta by Hamiltonian Monte Carlo on the engine's objective.
//
// Each entry of theta is uniform between its bounds, and is held still if they are equal. The
// sampler moves its logit, so that no trajectory meets a bound.
class WarpedChain {
 public:
  // The chain takes turns on the likelihood's workspace, so no other thread may use that while it
  // runs. `masses` are for X, row by row, and then for the entries of theta that move.
  WarpedChain(std::shared_ptr<Likelihood> likelihood, const MixturePrior& prior, RowMatrixView X,
              Vector theta, Vector lower, Vector upper, Vector masses, HmcOptions options,
              Random::result_type seed);

  // With `adapt`, also tunes the leapfrog step and the masses, and renews a QuickLikelihood. Such
  // steps are burn-in.
  void step(bool adapt);

  // Minus the log density, up to a constant, of a point: X and then the logits.
  std::optional<double> energy(VectorView point, Vector& gradient);

  double log_prior() const;  // The part of the log density at point() that is not the likelihood.

  const MixturePrior& prior() const { return *prior_; }
  const Vector& point() const { return point_; }
  RowMatrix latents() const;
  Vector theta() const;
  const Labels& labels() const { return prior_->labels(); }
  const Hmc& hmc() const { return hmc_; }
  const Likelihood* likelihood() const { return likelihood_.get(); }

 private:
  void unpack(VectorView point, Vector& parameters) const;

  std::shared_ptr<Likelihood> likelihood_;
  std::shared_ptr<MixturePrior> prior_;
  LatentObjective objective_;
  Index n_, q_, steps_ = 0;
  Vector lower_, upper_, masses_, point_, last_gradient_;
  Vector parameters_, d_parameters_;  // As the objective has them.
  std::vector<Index> moving_;
  Hmc hmc_;
  Random random_;
};

// Throws unless the chains can run side by side: they need equal sizes, and no shared likelihood.
void require_separate(const std::vector<WarpedChain*>& chains);

// Takes `steps` steps of each chain, on separate threads. Returns the labels after each step of the
// first chain, then those of the second, and so on.
using LabelRows = Eigen::Matrix<int, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
LabelRows advance(const std::vector<WarpedChain*>& chains, Index steps, bool adapt);
}  // namespace kernfold
