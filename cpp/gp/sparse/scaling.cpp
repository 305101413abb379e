#include "gp/sparse/scaling.hpp"

namespace kernfold {
namespace {
constexpr Index kIterationsPerUpdate = 5;
constexpr double kDecay = 0.9, kGain = 10, kLeast = 1e-4, kMost = 30;
}  // namespace

SparseScaling::SparseScaling(Index n, Index q, bool uncertain, Index rest,
                             std::shared_ptr<Preconditioner> inner)
    : n_(n), q_(q), uncertain_(uncertain), inner_(std::move(inner)) {
  require(n > 0 && q > 0 && rest >= 0 && (!inner_ || inner_->size() <= n * q),
          "The preconditioner does not match the latents.");
  scales_.setOnes((uncertain ? 2 : 1) * n * q + rest);
  stiffness_.setZero(rest);
}

void SparseScaling::observe(VectorView change, double curvature) {
  const Index rest = stiffness_.size(), latents = size() - rest;
  stiffness_ = kDecay * stiffness_ + change.segment(latents, rest).array().square() / curvature;
  const double scaled = change.head(latents).cwiseAbs2().dot(scales_.head(latents));
  latent_stiffness_ = kDecay * latent_stiffness_ + scaled / (curvature * latents);
}

void SparseScaling::move_to(const Vector& point, Index iteration) {
  if (inner_) inner_->move_to(point, iteration);
  if (iteration % kIterationsPerUpdate != 0) return;
  if (uncertain_) {
    scales_.head(2 * n_ * q_) = point.head(2 * n_ * q_).array().exp();
    Eigen::Map<RowMatrix> rows(scales_.data(), n_, 2 * q_);
    rows.leftCols(q_) = rows.rightCols(q_);
    rows.rightCols(q_).setConstant(2);
  }
  if (latent_stiffness_ > 0)
    scales_.tail(stiffness_.size()) =
        (kGain * latent_stiffness_ / (stiffness_ + 1e-300)).max(kLeast).min(kMost);
}

void SparseScaling::apply(Vector& v) {
  v.head(size()).array() *= scales_.array();
  if (inner_) inner_->apply(v);
}
}  // namespace kernfold
