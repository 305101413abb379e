#include "linalg/lbfgs.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kSufficientDecrease = 1e-4;
constexpr Index kMaxTrials = 20, kRun = 4096;
}  // namespace

Lbfgs::Lbfgs(VectorView start, Vector lower, Vector upper, LbfgsOptions options)
    : options_(options),
      lower_(std::move(lower)),
      upper_(std::move(upper)),
      x_(start.cwiseMax(lower_).cwiseMin(upper_)),
      gradient_(x_.size()),
      trial_(x_),
      direction_(x_.size()),
      scratch_(x_.size()),
      free_(x_.size()),
      steps_(x_.size(), options.memory),
      changes_(x_.size(), options.memory),
      curvatures_(options.memory),
      coefficients_(options.memory),
      partial_sums_(x_.size() > kRun ? count_pieces(x_.size(), kRun) : 0),
      past_values_(Vector::Constant(options.window, kInfinity)),
      value_(kInfinity) {
  require(!options.preconditioner || options.preconditioner->size() <= x_.size(),
          "The preconditioner is larger than the problem.");
}

Lbfgs::Lbfgs(VectorView start, LbfgsOptions options)
    : Lbfgs(start, Vector::Constant(start.size(), -kInfinity),
            Vector::Constant(start.size(), kInfinity), options) {}

void Lbfgs::tell(std::optional<double> value, VectorView gradient) {
  if (value && !std::isfinite(*value)) value.reset();
  if (iterations_ < 0) {
    if (value) return accept(*value, gradient);
    status_ = Status::kBadStart;
    return;
  }
  const double promised = gradient_.dot(trial_ - x_);
  if (value && *value < value_ + kSufficientDecrease * std::min(promised, 0.0)) {
    // A slope as steep as at the start would teach the method nothing about curvature.
    const bool too_short = gradient.dot(trial_ - x_) < 0.95 * promised;
    if (too_short && !shortened_ && trials_ < 4) return try_step(3 * step_);
    return accept(*value, gradient);
  }
  if (trials_ < kMaxTrials && std::abs(promised) > 1e-15 * std::abs(value_)) {
    shortened_ = true;
    const double vertex = value ? -promised / (2 * (*value - value_ - promised)) : 0;  // Parabola.
    return try_step(step_ * (vertex > 0.1 ? std::min(vertex, 0.5) : 0.1));
  }
  if (pairs_ == 0) {
    status_ = Status::kConverged;  // Even steepest descent finds nothing above the rounding error.
    return;
  }
  pairs_ = 0;
  start_line_search();
}

void Lbfgs::raise_limit(Index max_iterations) {
  options_.max_iterations = max_iterations;
  if (status_ == Status::kOutOfIterations && iterations_ < max_iterations)
    status_ = Status::kRunning;
}

void Lbfgs::accept(double value, VectorView gradient) {
  if (iterations_ >= 0) {
    const auto step = trial_ - x_;
    const auto change = (gradient - gradient_).cwiseProduct(free_);
    const double curvature = step.dot(change);
    if (curvature > 1e-10 * step.norm() * change.norm()) {
      const Index slot = pairs_++ % options_.memory;
      steps_.col(slot) = step;
      changes_.col(slot) = change;
      curvatures_[slot] = curvature;
      if (options_.preconditioner) options_.preconditioner->observe(changes_.col(slot), curvature);
    }
  }
  x_ = trial_;
  gradient_ = gradient;
  value_ = value;
  double& earlier = past_values_[++iterations_ % options_.window];
  if (earlier - value <= options_.window * options_.tolerance)
    status_ = Status::kConverged;
  else if (iterations_ >= options_.max_iterations)
    status_ = Status::kOutOfIterations;
  earlier = value;
  start_line_search();
}

void Lbfgs::start_line_search() {
  free_ = ((x_.array() > lower_.array() || gradient_.array() < 0) &&
           (x_.array() < upper_.array() || gradient_.array() > 0))
              .cast<double>();
  direction_ = -gradient_.cwiseProduct(free_);
  if (direction_.isZero(0)) {
    status_ = Status::kConverged;
    return;
  }
  if (options_.preconditioner) options_.preconditioner->move_to(x_, iterations_);
  choose_direction();
  trials_ = 0;
  shortened_ = false;
  try_step(pairs_ > 0 ? 1 : options_.first_step / direction_.lpNorm<Eigen::Infinity>());
}

// The two-loop recursion.
void Lbfgs::choose_direction() {
  const Index memory = options_.memory, oldest = std::max<Index>(0, pairs_ - memory);
  double weight = 0;
  const double* pending = nullptr;  // Each update waits for the pass that follows it.
  for (Index pair = pairs_ - 1; pair >= oldest; --pair) {
    const Index i = pair % memory;
    coefficients_[i] = add_and_project(weight, pending, steps_.col(i).data()) / curvatures_[i];
    weight = -coefficients_[i], pending = changes_.col(i).data();
  }
  add_and_project(weight, std::exchange(pending, nullptr), nullptr);
  precondition(direction_);
  if (pairs_ > 0) {
    const Index newest = (pairs_ - 1) % memory;
    precondition(scratch_ = changes_.col(newest));
    direction_ *= curvatures_[newest] / changes_.col(newest).dot(scratch_);
  }
  for (Index pair = oldest; pair < pairs_; ++pair) {
    const Index i = pair % memory;
    const double correction =
        add_and_project(weight, pending, changes_.col(i).data()) / curvatures_[i];
    weight = coefficients_[i] - correction, pending = steps_.col(i).data();
  }
  add_and_project(weight, pending, nullptr);
  direction_.array() *= free_.array();
}

// Adds weight * added to the direction, and returns its product with `onto`. Either may be null.
double Lbfgs::add_and_project(double weight, const double* added, const double* onto) {
  const auto pass = [&](Range run) {
    const auto part = [&](const double* v) {
      return Eigen::Map<const Vector>(v + run.begin, run.size());
    };
    auto own = direction_.segment(run.begin, run.size());
    if (added) own += weight * part(added);
    return onto ? part(onto).dot(own) : 0;
  };
  const Index n = x_.size();
  if (n <= kRun) return pass({0, n});
  parallel_for(partial_sums_.size(), threads_for(250.0 * n),
               [&](Index task, int) { partial_sums_[task] = pass(piece(task, kRun, n)); });
  return partial_sums_.sum();
}

void Lbfgs::precondition(Vector& v) {
  if (options_.preconditioner) options_.preconditioner->apply(v);
}

void Lbfgs::try_step(double step) {
  ++trials_;
  step_ = step;
  trial_ = (x_ + step * direction_).cwiseMax(lower_).cwiseMin(upper_);
}
}  // namespace kernfold
