#include "gp/hmc.hpp"

#include <cmath>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr double kHopelessRise = 1000;  // In total energy. The leapfrog has then gone unstable.
}

Hmc::Hmc(VectorView masses, HmcOptions options)
    : options_(options), step_(options.step), trial_step_(options.step) {
  require(options.step > 0 && options.max_leaps > 0, "The step and the leaps must be positive.");
  require(0 < options.target_acceptance && options.target_acceptance < 1,
          "The target acceptance must lie between 0 and 1.");
  set_masses(masses);
}

void Hmc::set_masses(VectorView masses) {
  require((masses.array() > 0).all(), "Every mass must be positive.");
  scales_ = masses.cwiseInverse().cwiseSqrt();
  momentum_.resize(masses.size());
}

double Hmc::acceptance() const { return draws_ > 0 ? accepted_ / draws_ : 0; }

bool Hmc::draw(const Energy& energy, Vector& point, Random& random, bool adapt) {
  require(point.size() == scales_.size(), "The point needs one mass for each coordinate.");
  const auto before = energy(point, gradient_);
  if (!before || !std::isfinite(*before))
    throw NumericalError("The sampler stands where its density is zero or undefined.");
  energy_ = *before;
  position_ = point;
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  for (double& p : momentum_) p = normal(random);
  const double total = energy_ + 0.5 * momentum_.squaredNorm();

  const double step = (adapt ? trial_step_ : step_) * (0.5 + uniform(random));
  const Index leaps = std::uniform_int_distribution<Index>(1, options_.max_leaps)(random);
  const auto after = run_trajectory(energy, step, leaps);
  const double rise = after ? *after + 0.5 * momentum_.squaredNorm() - total : kHopelessRise;
  const double probability = rise < kHopelessRise ? std::exp(-std::max(rise, 0.0)) : 0;
  if (adapt)
    adapt_step(probability);
  else
    accepted_ += probability, ++draws_;

  if (uniform(random) >= probability) return false;
  point = position_;
  energy_ = *after;
  return true;
}

std::optional<double> Hmc::run_trajectory(const Energy& energy, double step, Index leaps) {
  std::optional<double> value;
  for (Index leap = 0; leap < leaps; ++leap) {
    check_interrupt();
    momentum_ -= step / 2 * scales_.cwiseProduct(gradient_);
    position_ += step * scales_.cwiseProduct(momentum_);
    value = position_.allFinite() ? energy(position_, gradient_) : std::nullopt;
    if (!value || !std::isfinite(*value)) return std::nullopt;
    momentum_ -= step / 2 * scales_.cwiseProduct(gradient_);
  }
  return value;
}

// The constants are those of Hoffman and Gelman's algorithm 5.
void Hmc::adapt_step(double acceptance) {
  const double count = static_cast<double>(++adaptations_);
  shortfall_ += (options_.target_acceptance - acceptance - shortfall_) / (count + 10);
  const double log_step = std::log(10 * options_.step) - std::sqrt(count) / 0.05 * shortfall_;
  trial_step_ = std::exp(std::clamp(log_step, -100.0, 100.0));
  step_ *= std::pow(trial_step_ / step_, std::pow(count, -0.75));
  accepted_ = 0, draws_ = 0;
}
}  // namespace kernfold
