#include "gp/latent/fit.hpp"

#include <cmath>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
// Between these sizes two processes gain more from a thread each than from sharing the threads.
constexpr Index kFewestRowsApart = 32, kMostRowsApart = 192;

Vector in_units(VectorView values, const Vector& units, Index size) {
  require(values.size() == size && units.size() == size,
          "The start, bounds and units must each have one entry for each parameter.");
  return values.cwiseQuotient(units);
}
}  // namespace

LatentObjective::LatentObjective(std::shared_ptr<Likelihood> likelihood,
                                 std::shared_ptr<LatentPrior> prior, std::shared_ptr<LatentMap> map)
    : likelihood_(std::move(likelihood)), prior_(std::move(prior)), map_(std::move(map)) {
  require(likelihood_ && prior_ && map_, "An objective needs a likelihood, a prior and a map.");
}

const RowMatrix& LatentObjective::latents(VectorView point) {
  require(point.size() == size(), "The point must have one entry for each parameter.");
  map_->forward(point.head(map_->size()), X_);
  return X_;
}

std::optional<double> LatentObjective::evaluate(VectorView point, Vector& gradient) {
  const Index weights = map_->size(), hyperparameters = likelihood_->count_theta();
  gradient.resize(size());
  latents(point);
  prior_->set_theta(point.tail(prior_->count_theta()));
  const VectorView theta = point.segment(weights, hyperparameters);
  std::optional<double> fit;
  double prior = 0;
  if (prior_->count_theta() == 0) {
    fit = likelihood_->evaluate(X_, theta, &dX_, &d_theta_);
    if (fit) prior = prior_->evaluate(X_, dX_);
  } else {  // A prior with hyperparameters is a second process, about as costly as the first.
    const auto part = [&](Index task, int) {
      if (task == 0)
        fit = likelihood_->evaluate(X_, theta, &dX_, &d_theta_);
      else
        prior = prior_->evaluate(X_, prior_dX_.setZero(X_.rows(), X_.cols()));
    };
    if (kFewestRowsApart <= X_.rows() && X_.rows() <= kMostRowsApart)
      parallel_for(2, std::min(2, max_threads()), part);
    else
      part(0, 0), part(1, 0);
    if (fit) dX_ += prior_dX_;
  }
  if (!fit) return std::nullopt;
  const double value = *fit + prior;
  if (!std::isfinite(value)) return std::nullopt;
  map_->backward(point.head(weights), dX_, gradient.head(weights));
  gradient.segment(weights, hyperparameters) = d_theta_;
  prior_->theta_gradient(gradient.tail(prior_->count_theta()));
  gradient = -gradient;
  return -value;
}

LatentFit::LatentFit(std::shared_ptr<LatentObjective> objective, VectorView start, VectorView lower,
                     VectorView upper, Vector units, LbfgsOptions options)
    : objective_(std::move(objective)),
      units_(std::move(units)),
      search_(in_units(start, units_, objective_->size()), in_units(lower, units_, start.size()),
              in_units(upper, units_, start.size()), options) {}

void LatentFit::advance(Index max_iterations) {
  search_.raise_limit(max_iterations);
  while (search_.running()) {
    point_ = search_.trial().cwiseProduct(units_);
    const auto value = objective_->evaluate(point_, gradient_);
    gradient_.array() *= units_.array();
    search_.tell(value, gradient_);
  }
}

void advance_together(const std::vector<LatentFit*>& fits, Index max_iterations) {
  constexpr Index kTurn = 4;  // Iterations.
  const Index count = fits.size();
  Index least = max_iterations;
  for (Index i = 0; i < count; ++i) {
    require(fits[i] != nullptr, "A fit is None.");
    for (Index j = 0; j < i; ++j)
      require(fits[i]->objective() != fits[j]->objective(), "Two fits share an objective.");
    least = std::min(least, fits[i]->search().iterations());
  }
  std::vector<std::atomic<Index>> turns(count);
  const Index rounds = std::max<Index>(count_pieces(max_iterations - least, kTurn), 1);
  parallel_for(count * rounds, std::min<Index>(count, max_threads()), [&](Index task, int) {
    const Index i = task % count, round = task / count;
    wait_until(turns[i], round);
    fits[i]->advance(std::min(least + (round + 1) * kTurn, max_iterations));
    turns[i].store(round + 1, std::memory_order_release);
  });
}
}  // namespace kernfold
