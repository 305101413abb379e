#include "gp/latent/smoother.hpp"

#include <cmath>

namespace kernfold {
namespace {
constexpr Index kMaxBumps = 200, kIterationsPerUpdate = 5;
}

NeighbourhoodSmoother::NeighbourhoodSmoother(Index n, Index q, double width, double gain)
    : width_(width), gain_(gain) {
  require(n > 0 && q > 0 && width > 0 && gain >= 0, "A smoother needs positive sizes.");
  X_.resize(n, q);
  F_.resize(n, std::min(n, kMaxBumps));
  row_scales_.resize(n);
  loads_.resize(F_.cols());
}

void NeighbourhoodSmoother::move_to(const Vector& point, Index iteration) {
  if (iteration % kIterationsPerUpdate != 0) return;
  X_ = (Eigen::Map<const RowMatrix>(point.data(), X_.rows(), X_.cols()) / width_).cast<float>();
  row_scales_.setZero();
  for (Index j = 0; j < F_.cols(); ++j) {
    const Index centre = j * F_.rows() / F_.cols();
    auto bump = F_.col(j).array();
    bump.setZero();
    for (Index q = 0; q < X_.cols(); ++q) bump += (X_.col(q).array() - X_(centre, q)).square();
    bump = (-0.5f * bump).max(-25.0f).exp();  // The floor keeps products from underflowing.
    row_scales_.array() += bump;
    bump /= std::sqrt(bump.sum());
  }
  // Dividing by the roots of the row and column sums makes the largest singular value 1.
  row_scales_ = row_scales_.array().sqrt().inverse();
  F_.array().colwise() *= row_scales_.array();
}

void NeighbourhoodSmoother::apply(Vector& v) {
  Eigen::Map<RowMatrix> V(v.data(), X_.rows(), X_.cols());
  X_ = V.cast<float>();
  for (Index q = 0; q < X_.cols(); ++q) {
    loads_.noalias() = F_.transpose() * X_.col(q);
    X_.col(q).noalias() = F_ * loads_;
  }
  V += gain_ * X_.cast<double>();
}
}  // namespace kernfold
