#include "gp/latent/monte_carlo_em.hpp"

#include <limits>

namespace kernfold {
namespace {
Vector masses_that_hold_theta(Index size, Index count_theta) {
  require(count_theta < size, "There must be latents to draw.");
  Vector masses = Vector::Ones(size);
  masses.tail(count_theta).setConstant(std::numeric_limits<double>::infinity());
  return masses;
}
}  // namespace

MonteCarloEm::MonteCarloEm(std::shared_ptr<LatentObjective> objective, Vector start, Vector lower,
                           Vector upper, Random::result_type seed)
    : objective_(std::move(objective)),
      point_(std::move(start)),
      lower_(std::move(lower)),
      upper_(std::move(upper)),
      sampler_(masses_that_hold_theta(point_.size(), lower_.size()), {1e-3}),
      random_(seed) {
  require(objective_ && upper_.size() == lower_.size(), "An objective and both bounds are needed.");
}

double MonteCarloEm::run_round(Index burn_in, Index draws, Index max_iterations) {
  require(draws > 0, "A round needs at least one draw.");
  const Energy energy = [&](VectorView at, Vector& gradient) {
    return objective_->evaluate(at, gradient);
  };
  std::vector<Vector> points;
  for (Index i = -burn_in; i < draws; ++i) {
    sampler_.draw(energy, point_, random_, i < 0);
    if (i >= 0) points.push_back(point_);
  }

  LbfgsOptions options;
  options.max_iterations = max_iterations;
  options.tolerance = 0.01;
  options.first_step = 0.2;
  Lbfgs search(theta(), lower_, upper_, options);
  const Index size = lower_.size();
  for (Vector gradient, mean_gradient; search.running();) {
    double mean = 0;
    mean_gradient.setZero(size);
    for (Vector& point : points) {
      point.tail(size) = search.trial();
      mean += energy(point, gradient).value_or(std::numeric_limits<double>::infinity()) / draws;
      mean_gradient += gradient.tail(size) / draws;
    }
    search.tell(mean, mean_gradient);
  }
  point_.tail(size) = search.solution();
  return search.value();
}
}  // namespace kernfold
