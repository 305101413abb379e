#include "motion/features.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
using Angles = Eigen::Array4d;  // Three and a zero, to fill a register.
constexpr double kLost = std::numeric_limits<double>::quiet_NaN();

Angles swapped(const Angles& a) { return Angles(180, 180, 180, 0) + a * Angles(1, -1, 1, 0); }

double distance(const Angles& a, const Angles& b) {
  return (a - b - 360 * ((a - b) * (1.0 / 360)).rint()).abs().sum();
}

void check_now_and_then(Index frame) {
  if (frame % 4096 == 4095) check_interrupt();
}
}  // namespace

FeatureMap::FeatureMap(const Kinematics& skeleton, std::vector<Index> travel,
                       std::vector<Index> kept, Vector reference)
    : travel_(std::move(travel)),
      kept_(std::move(kept)),
      reference_(reference),
      turn_(Eigen::ArrayXd::Zero(skeleton.count_channels())) {
  require(reference_.size() == turn_.size(), "The reference needs one value for each channel.");
  for (const auto* channels : {&travel_, &kept_})
    for (const Index c : *channels) require(0 <= c && c < turn_.size(), "No such channel.");
  for (Index b = 0; b < skeleton.count_bones(); ++b) {
    const std::vector<Index> angles = skeleton.angles_of(b);
    for (const Index c : angles) turn_[c] = 360;
    if (angles.size() == 3) triples_.push_back({angles[0], angles[1], angles[2]});
  }
}

// Each frame follows the one before, and the whole run then takes the form nearer the reference.
void FeatureMap::unswap(RowMatrix& motion, Triple c) const {
  const auto at = [&](Index t) {
    return Angles(motion(t, c[0]), motion(t, c[1]), motion(t, c[2]), 0);
  };
  const Angles reference(reference_[c[0]], reference_[c[1]], reference_[c[2]], 0);
  const Angles other = swapped(reference);
  std::vector<Index> runs[2];  // The frames in the form of the first, and those in the other.
  Angles last = Angles::Constant(kLost);
  double excess = 0;
  bool form = false;
  for (Index t = 0; t < motion.rows(); ++t) {
    check_now_and_then(t);
    const Angles now = at(t);
    if (std::isnan(now.sum())) continue;
    const bool near = (now - last).abs().sum() < 90;  // The other form is then further.
    if (!near && distance(swapped(now), last) < distance(now, last)) form = !form;
    excess += (form ? -1 : 1) * (distance(now, reference) - distance(now, other));
    runs[form].push_back(t);
    last = now;
  }
  for (const Index t : runs[excess <= 0]) {
    const Angles now = swapped(at(t));
    for (int i = 0; i < 3; ++i) motion(t, c[i]) = now[i];
  }
}

// A gap is bridged the short way round.
void FeatureMap::unwrap(RowMatrix& motion) const {
  const Index d = motion.cols();
  Eigen::ArrayXd last = reference_, sums = Eigen::ArrayXd::Zero(d), counts = sums;
  const Eigen::ArrayXd per_turn = turn_ / (360.0 * 360.0);
  for (Index t = 0; t < motion.rows(); ++t) {
    check_now_and_then(t);
    auto now = motion.row(t).transpose().array();
    now -= turn_ * ((now - last) * per_turn).rint();
    last = (now == now).select(now, last);
    sums += (now == now).select(now - reference_, 0.0);
    counts += (now == now).select(1.0, Eigen::ArrayXd::Zero(d));
  }
  const Eigen::ArrayXd shifts = turn_ * (sums / counts.max(1) * per_turn).rint();
  if (!shifts.isZero(0)) motion.array().rowwise() -= shifts.transpose();
}

RowMatrix FeatureMap::describe(RowMatrixView given, VectorView spans) const {
  const Index n = given.rows();
  require(given.cols() == turn_.size() && spans.size() == n - 1,
          "A motion needs a value for each channel, and a span from each frame to the next.");
  RowMatrix motion = given;
  for (const Triple triple : triples_) unswap(motion, triple);
  unwrap(motion);
  for (const Index c : travel_) {
    for (Index t = 0; t + 1 < n; ++t) motion(t, c) = (motion(t + 1, c) - motion(t, c)) / spans[t];
    motion(n - 1, c) = n > 1 ? motion(n - 2, c) : kLost;
  }
  RowMatrix rows(n, kept_.size());
  for (Index t = 0; t < n; ++t) {
    check_now_and_then(t);
    for (Index j = 0; j < rows.cols(); ++j) rows(t, j) = motion(t, kept_[j]);
  }
  return rows;
}

RowMatrix FeatureMap::restore(RowMatrixView rows, VectorView spans, VectorView start) const {
  const Index n = rows.rows();
  require(rows.cols() == Index(kept_.size()) && (spans.size() == 0 || spans.size() == n - 1) &&
              start.size() == Index(travel_.size()),
          "The features, the spans and the start do not have matching shapes.");
  RowMatrix motion(n, turn_.size());
  Vector place = start;
  for (Index t = 0; t < n; ++t) {
    check_now_and_then(t);
    motion.row(t) = reference_;
    for (Index j = 0; j < rows.cols(); ++j) motion(t, kept_[j]) = rows(t, j);
    for (Index i = 0; i < place.size(); ++i) {
      const double step = std::exchange(motion(t, travel_[i]), place[i]);
      if (spans.size() == 0)
        place[i] += step;
      else if (t + 1 < n && !std::isnan(step))
        place[i] += step * spans[t];
    }
  }
  return motion;
}
}  // namespace kernfold
