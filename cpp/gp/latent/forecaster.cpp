#include "gp/latent/forecaster.hpp"

#include <cmath>
#include <limits>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr Index kDrawsPerTask = 4;
constexpr double kPile = 0.02, kFewestInPile = 3;  // The radius is squared, and in steps.
}  // namespace

// One path's own transitions, as further rows of the Cholesky factor of the training ones.
class Forecaster::Draw {
 public:
  Draw(const Posterior& p, Index steps, Random::result_type seed)
      : random_(seed),
        capacity_(std::min(steps, kRemembered)),
        inputs_(RowMatrix::Zero(capacity_, p.input_width())),
        input_(RowMatrix::Zero(1, p.input_width())),
        cross_(capacity_, 1),
        whitened_(capacity_, p.count_inputs()),
        factor_(capacity_, capacity_),
        shocks_(capacity_, p.output_width()) {}

  // What to add to the mean at `input`, given its variance and k(input, training) L^-T.
  Vector next(const Covariance& covariance, const Vector& input, double variance,
              const Vector& whitened) {
    input_.values.row(0) = input;
    covariance.fill(inputs_, input_, {{0, padded(count_)}, {0, 1}}, cross_);
    Vector row(count_), shock(shocks_.cols());
    for (Index i = 0; i < count_; ++i) {
      const double known = whitened_.row(i).dot(whitened) + factor_.row(i).head(i).dot(row.head(i));
      row[i] = (cross_(i, 0) - known) / factor_(i, i);
    }
    const double spread = std::sqrt(std::max(variance - row.squaredNorm(), 1e-12));
    for (double& value : shock) value = normal_(random_);
    Vector change = shocks_.topRows(count_).transpose().lazyProduct(row) + spread * shock;
    if (count_ == capacity_) return change;
    inputs_.values.row(count_) = input;
    whitened_.row(count_) = whitened;
    factor_.row(count_).head(count_) = row;
    factor_(count_, count_) = spread;
    shocks_.row(count_++) = shock;
    return change;
  }

 private:
  Random random_;
  std::normal_distribution<double> normal_;
  Index capacity_, count_ = 0;
  Points inputs_, input_;
  PanelMatrix cross_;
  RowMatrix whitened_, factor_;
  Matrix shocks_;
};

Forecaster::Forecaster(std::shared_ptr<const Posterior> dynamics, Covariance covariance,
                       Transitions transitions, RowMatrixView latents, VectorView guides)
    : dynamics_(std::move(dynamics)),
      covariance_(std::move(covariance)),
      transitions_(std::move(transitions)) {
  require(dynamics_ && transitions_.suit(*dynamics_) && latents.rows() > 1 &&
              latents.rows() == transitions_.count_rows() &&
              latents.cols() == dynamics_->output_width(),
          "The dynamics, the transitions and the latents do not have matching shapes.");
  covariance_.check_dimensions(dynamics_->input_width());
  origins_ = latents.topRows(latents.rows() - 1);
  strides_ = latents.bottomRows(latents.rows() - 1) - origins_;
  squared_strides_ = strides_.rowwise().squaredNorm();
  require(guides.size() == latents.rows(), "Each latent must be marked as a guide or not.");
  squared_strides_ *= guides.head(origins_.rows()).array();
  reach_ = squared_strides_.sum() / std::max(guides.sum(), 1.0);
}

// The guide is the nearest of the points where the distance along a path has a local minimum.
Vector Forecaster::steer(const Vector& x, const Vector& step, double pull) const {
  const Matrix apart = (-origins_).rowwise() + x.transpose();
  // With a whole number of frames in a cycle, the latents pile up at a few points and the model
  // knows nothing in between. So a latent on such a pile goes on to where those of the pile went.
  const Eigen::ArrayXd piled =
      (apart.rowwise().squaredNorm().array() < kPile * squared_strides_).cast<double>();
  if (piled.sum() >= kFewestInPile)
    return (strides_ - apart).transpose().lazyProduct(piled.matrix()) / piled.sum();
  const Eigen::ArrayXd along = apart.cwiseProduct(strides_).rowwise().sum();
  const Vector headings = strides_.lazyProduct(step);
  Vector offset, stride;
  double least = std::numeric_limits<double>::infinity();
  bool past_previous = false;
  for (Index i = 0; i < origins_.rows(); ++i) {
    const double share = squared_strides_[i] > 0 ? along[i] / squared_strides_[i] : -1;
    const bool nearest = squared_strides_[i] > 0 && share <= 1 && (share >= 0 || past_previous);
    past_previous = share > 1;
    if (!nearest) continue;
    const auto way = std::max(share, 0.0) * strides_.row(i) - apart.row(i);
    const double cost = way.squaredNorm() + (headings[i] > 0 ? 0 : 4 * reach_);
    if (cost < least) least = cost, offset = way, stride = strides_.row(i);
  }
  if (offset.size() == 0) return step;
  const double lost = offset.squaredNorm() / (offset.squaredNorm() + reach_);
  return step + lost * (stride - step) + pull * std::pow(1 - lost, 0.25) * offset;
}

void Forecaster::run(VectorView past, double pull, std::vector<Draw>& draws,
                     Eigen::Ref<RowMatrix> paths) const {
  require(past.size() == transitions_.A().rows(), "The past must hold `order` latents.");
  const Index count = std::max<Index>(draws.size(), 1), steps = paths.rows() / count;
  const Index q = paths.cols(), older = past.size() - q;
  Posterior::Batch batch(*dynamics_);
  RowMatrix pasts = past.transpose().replicate(count, 1);
  Vector whitened(dynamics_->count_inputs());
  for (Index t = 0; t < steps; ++t) {
    check_interrupt();
    const RowMatrix inputs = pasts.lazyProduct(transitions_.A());
    const auto& [mean, variance] = batch.predict(inputs, !draws.empty());
    for (Index i = 0; i < count; ++i) {
      Vector x = mean.row(i) + pasts.row(i).lazyProduct(transitions_.B());
      if (pull > 0) {
        const Vector last = pasts.row(i).head(q);
        x = last + steer(last, x - last, pull);
      }
      if (!draws.empty()) {
        for (Index j = 0; j < whitened.size(); ++j) whitened[j] = batch.whitened()(i, j);
        x += draws[i].next(covariance_, inputs.row(i), variance[i], whitened);
      }
      if (!(x.norm() < 1e100)) throw NumericalError("The forecast diverges under this kernel.");
      pasts.row(i).tail(older) = pasts.row(i).head(older).eval();
      pasts.row(i).head(q) = paths.row(i * steps + t) = x;
    }
  }
}

RowMatrix Forecaster::mean_path(VectorView past, Index steps, double pull) const {
  require(steps > 0, "A forecast needs at least one step.");
  RowMatrix path(steps, origins_.cols());
  std::vector<Draw> none;
  run(past, pull, none, path);
  return path;
}

RowMatrix Forecaster::sample(VectorView past, Index steps, double pull,
                             const std::vector<Random::result_type>& seeds) const {
  require(steps > 0, "A forecast needs at least one step.");
  const Index count = seeds.size();
  RowMatrix paths(count * steps, origins_.cols());
  const double n = dynamics_->count_inputs();
  parallel_for(count_pieces(count, kDrawsPerTask), threads_for(paths.rows() * n * (n + 1000)),
               [&](Index task, int) {
                 const Range own = piece(task, kDrawsPerTask, count);
                 std::vector<Draw> draws;
                 for (Index i = own.begin; i < own.end; ++i)
                   draws.emplace_back(*dynamics_, steps, seeds[i]);
                 run(past, pull, draws, paths.middleRows(own.begin * steps, own.size() * steps));
               });
  return paths;
}
}  // namespace kernfold
