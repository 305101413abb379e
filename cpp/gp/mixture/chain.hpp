// The sampler of the warped mixture (Iwata, Duvenaud and Ghahramani 2013).
#pragma once
#include "gp/latent/fit.hpp"
#include "gp/mixture/partition.hpp"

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

  // With `adapt`, also tunes the leapfrog step and the masses. Such steps are burn-in.
  void step(bool adapt);

  // Minus the log density, up to a constant, of a point: X and then the logits.
  std::optional<double> energy(VectorView point, Vector& gradient);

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
  Index n_, q_;
  Vector lower_, upper_, masses_, point_, last_gradient_;
  Vector parameters_, d_parameters_;  // As the objective has them.
  std::vector<Index> moving_;
  Hmc hmc_;
  Random random_;
};

// What a chain passed through: a row or an entry for each step.
struct Trace {
  Eigen::Matrix<int, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> labels;
  Vector energies;
};

// Takes `steps` steps of each chain, on separate threads. No two may share a likelihood.
std::vector<Trace> advance(const std::vector<WarpedChain*>& chains, Index steps, bool adapt);
}  // namespace kernfold
