#pragma once
#include "gp/hmc.hpp"
#include "gp/latent/fit.hpp"

namespace kernfold {
// Fits hyperparameters with the latents integrated out, rather than at their optimum, which would
// flatter them. Each round draws latents by Hamiltonian Monte Carlo, and then lowers the loss
// averaged over those draws (Wang, Fleet and Hertzmann 2008).
class MonteCarloEm {
 public:
  // The bounds are those of the hyperparameters, which end `start`.
  MonteCarloEm(std::shared_ptr<LatentObjective> objective, Vector start, Vector lower, Vector upper,
               Random::result_type seed);

  // Returns the average loss at the new hyperparameters.
  double run_round(Index burn_in, Index draws, Index max_iterations);

  Vector theta() const { return point_.tail(lower_.size()); }

 private:
  std::shared_ptr<LatentObjective> objective_;
  Vector point_, lower_, upper_;
  Hmc sampler_;
  Random random_;
};
}  // namespace kernfold
