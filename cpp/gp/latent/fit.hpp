// The engine of every latent model: a likelihood, a prior and a map, optimised together.
#pragma once
#include <memory>
#include <vector>

#include "gp/latent/map.hpp"
#include "gp/latent/prior.hpp"
#include "gp/likelihood.hpp"
#include "linalg/lbfgs.hpp"

namespace kernfold {
// -log p(Y | X, theta) - log p(X), as a function of one vector: the map's weights, then the
// likelihood's theta, then the prior's.
class LatentObjective {
 public:
  LatentObjective(std::shared_ptr<Likelihood> likelihood, std::shared_ptr<LatentPrior> prior,
                  std::shared_ptr<LatentMap> map);

  Index size() const { return map_->size() + likelihood_->count_theta() + prior_->count_theta(); }
  std::optional<double> evaluate(VectorView point, Vector& gradient);
  const RowMatrix& latents(VectorView point);

 private:
  std::shared_ptr<Likelihood> likelihood_;
  std::shared_ptr<LatentPrior> prior_;
  std::shared_ptr<LatentMap> map_;
  RowMatrix X_, dX_, prior_dX_;
  Vector d_theta_;
};

// One descent from one start. Several can take turns on one objective, and so on one workspace.
class LatentFit {
 public:
  // The optimiser sees each coordinate divided by its entry of `units`.
  LatentFit(std::shared_ptr<LatentObjective> objective, VectorView start, VectorView lower,
            VectorView upper, Vector units, LbfgsOptions options);

  // Runs until it converges or has done `max_iterations` in all.
  void advance(Index max_iterations);

  Vector solution() const { return search_.solution().cwiseProduct(units_); }
  const Lbfgs& search() const { return search_; }
  const LatentObjective* objective() const { return objective_.get(); }

 private:
  std::shared_ptr<LatentObjective> objective_;
  Vector units_, point_, gradient_;
  Lbfgs search_;
};

// Advances each fit with one thread at a time, so that their optimisers run in parallel too. They
// take turns, which keeps two threads busy with three fits. No two may share an objective.
void advance_together(const std::vector<LatentFit*>& fits, Index max_iterations);
}  // namespace kernfold
