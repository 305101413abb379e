#include "gp/latent/dynamics.hpp"

#include <limits>

namespace kernfold {
namespace {
constexpr double kUndefined = -std::numeric_limits<double>::infinity();
}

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
  centred_ = X.rowwise() - X.colwise().mean();
  const Matrix S = centred_.transpose().lazyProduct(centred_) / n, I = Matrix::Identity(q, q);
  if (!spread_.factor(S)) return kUndefined;
  const double strength = weight_ * transitions_.count();
  const Matrix pull = strength / n * (spread_.solve(I) - I);
  dX += centred_.lazyProduct(pull);
  return strength / 2 * (spread_.log_determinant() - S.trace());
}
}  // namespace kernfold
