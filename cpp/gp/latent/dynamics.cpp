#include "gp/latent/dynamics.hpp"

#include <limits>

namespace kernfold {
namespace {
constexpr double kUndefined = -std::numeric_limits<double>::infinity();
constexpr double kWall = 1.5, kStiffness = 20;
}  // namespace

DynamicsPrior::DynamicsPrior(Transitions transitions, Covariance covariance, double weight)
    : transitions_(std::move(transitions)),
      weight_(weight),
      theta_(Vector::Zero(covariance.count_theta())),
      likelihood_(RowMatrix::Zero(transitions_.count(), transitions_.B().cols()), covariance),
      spread_(transitions_.B().cols()) {}

double DynamicsPrior::evaluate(RowMatrixView X, RowMatrix& dX) const {
  transitions_.gather(X, inputs_, outputs_);
  const auto value =
      likelihood_.evaluate(inputs_, outputs_, theta_, d_inputs_, d_outputs_, d_theta_);
  if (!value) return kUndefined;
  transitions_.scatter(d_inputs_, d_outputs_, weight_, dX);
  return weight_ * *value + transitions_.opening_prior(X, weight_, dX) + hold_spread(X, dX);
}

double DynamicsPrior::hold_spread(RowMatrixView X, RowMatrix& dX) const {
  const Index n = X.rows(), q = X.cols();
  centred_ = X;
  for (auto column : centred_.colwise()) column.array() -= column.mean();
  const Matrix S = centred_.transpose().lazyProduct(centred_) / n, I = Matrix::Identity(q, q);
  if (!spread_.factor(S)) return kUndefined;
  const double strength = weight_ * transitions_.count();
  const Matrix pull = strength / n * (spread_.solve(I) - I);
  const Eigen::ArrayXd excess = (centred_.rowwise().squaredNorm().array() / q - kWall).max(0);
  push_ = centred_.array().colwise() * (2 * kStiffness * strength / n / q * excess);
  for (auto column : push_.colwise()) column.array() -= column.mean();
  push_ -= centred_.lazyProduct(pull);
  for (Index j = 0; j < q; ++j) dX.col(j) -= push_.col(j);
  return strength / 2 *
         (spread_.log_determinant() - S.trace() - kStiffness * excess.square().mean());
}
}  // namespace kernfold
