#include "gp/mixture/chain.hpp"

#include <cmath>
#include <set>

#include "gp/mixture/turns.hpp"

namespace kernfold {
namespace {
constexpr int kSplitsPerStep = 2, kStepsPerRenewal = 2;
constexpr double kMassRate = 0.06, kMostMassRatio = 10;
constexpr double kEdge = 0.01;  // A start keeps this share of its range from either bound.

double logistic(double t) { return 1 / (1 + std::exp(-t)); }
}  // namespace

WarpedChain::WarpedChain(std::shared_ptr<Likelihood> likelihood, const MixturePrior& prior,
                         RowMatrixView X, Vector theta, Vector lower, Vector upper, Vector masses,
                         HmcOptions options, Random::result_type seed)
    : likelihood_(std::move(likelihood)),
      prior_(std::make_shared<MixturePrior>(prior)),
      objective_(likelihood_, prior_, std::make_shared<FreeLatents>(X.rows(), X.cols())),
      n_(X.rows()),
      q_(X.cols()),
      lower_(std::move(lower)),
      upper_(std::move(upper)),
      masses_(std::move(masses)),
      hmc_(masses_, options),
      random_(seed) {
  require(n_ == likelihood_->count_rows() && n_ == labels().size() && q_ == prior.dimensions(),
          "X must have one latent for each row and label.");
  require(theta.size() == likelihood_->count_theta() && lower_.size() == theta.size() &&
              upper_.size() == theta.size() && (upper_ - lower_).allFinite() &&
              (lower_.array() <= upper_.array()).all(),
          "Each entry of theta needs finite bounds, the lower first.");
  for (Index j = 0; j < theta.size(); ++j)
    if (lower_[j] < upper_[j]) moving_.push_back(j);
  point_.resize(X.size() + moving_.size());
  require(masses_.size() == point_.size(), "There must be one mass for each moving coordinate.");
  Eigen::Map<RowMatrix>(point_.data(), n_, q_) = X;
  Index at = X.size();
  for (Index j : moving_) {
    const double share = (theta[j] - lower_[j]) / (upper_[j] - lower_[j]);
    const double inside = 0 < share && share < 1 ? share : std::clamp(share, kEdge, 1 - kEdge);
    point_[at++] = std::log(inside / (1 - inside));
  }
}

void WarpedChain::unpack(VectorView point, Vector& parameters) const {
  Index at = n_ * q_;
  parameters.resize(at + lower_.size());
  parameters.head(at) = point.head(at);
  parameters.tail(lower_.size()) = lower_;
  for (Index j : moving_)
    parameters[n_ * q_ + j] += (upper_[j] - lower_[j]) * logistic(point[at++]);
}

std::optional<double> WarpedChain::energy(VectorView point, Vector& gradient) {
  require(point.size() == point_.size(), "The point must have one entry for each coordinate.");
  unpack(point, parameters_);
  auto value = objective_.evaluate(parameters_, d_parameters_);
  if (!value) return std::nullopt;
  Index at = n_ * q_;
  gradient.resize(point.size());
  gradient.head(at) = d_parameters_.head(at);
  for (Index j : moving_) {
    const double up = logistic(point[at]), down = logistic(-point[at]);
    *value -= std::log(up * down);
    gradient[at++] = d_parameters_[n_ * q_ + j] * (upper_[j] - lower_[j]) * up * down + up - down;
  }
  last_gradient_ = gradient;
  return value;
}

double WarpedChain::log_prior() const {
  RowMatrix dX = RowMatrix::Zero(n_, q_);
  double value = prior_->evaluate(latents(), dX);
  for (double logit : point_.tail(moving_.size()))
    value += std::log(logistic(logit) * logistic(-logit));
  return value;
}

void WarpedChain::step(bool adapt) {
  const Eigen::Map<const RowMatrix> X(point_.data(), n_, q_);
  auto* quick = dynamic_cast<QuickLikelihood*>(likelihood_.get());
  if (quick && (adapt ? steps_ % kStepsPerRenewal : steps_) == 0) quick->renew(X, theta(), random_);
  ++steps_;
  prior_->sweep(X, random_);
  for (int k = 0; k < kSplitsPerStep; ++k) prior_->split_or_merge(X, random_);

  const auto target = [this](VectorView point, Vector& gradient) {
    return energy(point, gradient);
  };
  if (!hmc_.draw(std::ref(target), point_, random_, adapt) || !adapt) return;
  // At equilibrium the mean square of the energy's slope is its mean curvature, the mass to have.
  // The cap keeps a start far from equilibrium from freezing a coordinate.
  masses_.array() +=
      kMassRate *
      (last_gradient_.array().square().min(kMostMassRatio * masses_.array()) - masses_.array());
  hmc_.set_masses(masses_);
}

RowMatrix WarpedChain::latents() const {
  return Eigen::Map<const RowMatrix>(point_.data(), n_, q_);
}

Vector WarpedChain::theta() const {
  Vector parameters;
  unpack(point_, parameters);
  return parameters.tail(lower_.size());
}

void require_separate(const std::vector<WarpedChain*>& chains) {
  std::set<const Likelihood*> likelihoods;
  require(!chains.empty(), "There must be a chain.");
  for (const WarpedChain* chain : chains)
    require(chain && likelihoods.insert(chain->likelihood()).second &&
                chain->labels().size() == chains.front()->labels().size(),
            "Each chain needs a likelihood of its own, and as many rows as the others.");
}

LabelRows advance(const std::vector<WarpedChain*>& chains, Index steps, bool adapt) {
  require(steps >= 0, "The number of steps cannot be negative.");
  require_separate(chains);
  LabelRows labels(chains.size() * steps, chains.front()->labels().size());
  take_turns(chains.size(), steps, [&](Index c, Index step) {
    chains[c]->step(adapt);
    labels.row(c * steps + step) = chains[c]->labels();
  });
  return labels;
}
}  // namespace kernfold
