#include "gp/latent/smoother.hpp"

#include <cmath>
#include <numeric>

namespace kernfold {
namespace {
constexpr Index kMaxBumps = 200, kIterationsPerUpdate = 5;
constexpr Index kFloats = 2 * kLanes, kTogether = 4;
using Floats = Eigen::Array<float, kFloats, 1>;

// sum += F F' x for kTogether columns of F, each of `n` numbers.
[[gnu::flatten]] void add_projection(const float* F, const float* x, Index n, float* sum) {
  const auto at = [](const float* first) { return Eigen::Map<const Floats>(first); };
  Floats loads[kTogether];
  for (auto& load : loads) load.setZero();
  for (Index i = 0; i < n; i += kFloats)
    for (Index j = 0; j < kTogether; ++j) loads[j] += at(F + j * n + i) * at(x + i);
  for (auto& load : loads) load.setConstant(load.sum());
  for (Index i = 0; i < n; i += kFloats) {
    Floats total = at(sum + i);
    for (Index j = 0; j < kTogether; ++j) total += at(F + j * n + i) * loads[j];
    Eigen::Map<Floats>(sum + i) = total;
  }
}
}  // namespace

NeighbourhoodSmoother::NeighbourhoodSmoother(Index n, Index q, double width, double gain)
    : n_(n), bumps_(std::min(n, kMaxBumps)), width_(width), gain_(gain) {
  require(n > 0 && q > 0 && width > 0 && gain >= 0, "A smoother needs positive sizes.");
  X_.setZero(count_pieces(n, kFloats) * kFloats, q);
  sums_ = X_;
  F_.setZero(X_.rows(), count_pieces(bumps_, kTogether) * kTogether);
  row_scales_.resize(X_.rows());
}

void NeighbourhoodSmoother::move_to(const Vector& point, Index iteration) {
  if (iteration % kIterationsPerUpdate != 0) return;
  X_.topRows(n_) =
      (Eigen::Map<const RowMatrix>(point.data(), n_, X_.cols()) / width_).cast<float>();
  row_scales_.setZero();
  for (Index j = 0; j < bumps_; ++j) {
    const Index centre = j * n_ / bumps_;
    auto bump = F_.col(j).array();
    bump = (X_.col(0).array() - X_(centre, 0)).square();
    for (Index q = 1; q < X_.cols(); ++q) bump += (X_.col(q).array() - X_(centre, q)).square();
    bump = (-0.5f * bump).max(-25.0f).exp();  // The floor keeps products from underflowing.
    row_scales_ += bump;
    bump *= 1 / std::sqrt(bump.head(n_).sum());
  }
  // Dividing by the roots of the row and column sums makes the largest singular value 1.
  row_scales_ = row_scales_.sqrt().inverse();
  row_scales_.tail(X_.rows() - n_).setZero();
  F_.array().colwise() *= row_scales_;
}

// A few bumps at a time, so that F is read once: the likelihood has pushed it out of the cache.
void NeighbourhoodSmoother::apply(Vector& v) {
  Eigen::Map<RowMatrix> V(v.data(), n_, X_.cols());
  for (Index q = 0; q < X_.cols(); ++q) X_.col(q).head(n_) = V.col(q).cast<float>();
  sums_.setZero();
  for (Index j = 0; j < F_.cols(); j += kTogether)
    for (Index q = 0; q < X_.cols(); ++q)
      add_projection(&F_(0, j), &X_(0, q), F_.rows(), &sums_(0, q));
  for (Index q = 0; q < X_.cols(); ++q) V.col(q) += gain_ * sums_.col(q).head(n_).cast<double>();
}

PathSmoother::PathSmoother(const std::vector<Index>& lengths, Index q, double width, double gain,
                           double stiffness)
    : neighbourhoods_(std::accumulate(lengths.begin(), lengths.end(), Index(0)), q, width, gain),
      carries_(size() / q),
      scales_(size() / q),
      V_(size() / q, q) {
  require(stiffness >= 0 && *std::min_element(lengths.begin(), lengths.end()) > 0,
          "Every sequence needs a frame, and the stiffness cannot be negative.");
  Index i = 0;
  for (const Index length : lengths)
    for (Index t = 0; t < length; ++t, ++i) {
      const double before = t > 0 ? stiffness * (1 - carries_[i - 1]) : 0;
      const double after = t + 1 < length ? stiffness : 0, pivot = 1 + before + after;
      carries_[i] = after / pivot, scales_[i] = (1 + 2 * stiffness) / pivot;
    }
}

void PathSmoother::apply(Vector& v) {
  const Index n = V_.rows();
  Eigen::Map<RowMatrix> V(v.data(), n, V_.cols());
  for (Index q = 0; q < V.cols(); ++q) {
    double sum = 0;
    for (Index i = 0; i < n; ++i) V_(i, q) = sum += V(i, q), sum *= carries_[i];
    for (Index i = n - 1; i >= 0; --i) V_(i, q) = sum = scales_[i] * V_(i, q) + carries_[i] * sum;
  }
  V_ -= V;
  neighbourhoods_.apply(v);
  V += V_;
}
}  // namespace kernfold
