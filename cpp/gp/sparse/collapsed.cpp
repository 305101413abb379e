#include "gp/sparse/collapsed.hpp"

#include <cmath>

#include "linalg/product.hpp"

namespace kernfold {
std::optional<double> collapse(const Statistics& statistics, InducingPosterior& q,
                               const GapSolver* gaps, const Matrix* features) {
  const Index m = statistics.pull.rows(), d = statistics.pull.cols();
  const Matrix T = statistics.gram + statistics.spread;
  Cholesky precision(m);
  if (!precision.factor(Matrix(T + Matrix::Identity(m, m)))) return std::nullopt;
  q.covariance = precision.solve(Matrix::Identity(m, m));
  q.shares = gaps ? gaps->shares() : Vector::Ones(d);
  if (!gaps)
    q.mean = precision.solve(statistics.pull);
  else if (!gaps->solve(*features, statistics, q.mean))
    return std::nullopt;
  const double value = statistics.rest + 0.5 * (q.mean.cwiseProduct(statistics.pull).sum() +
                                                d * (T.trace() - precision.log_determinant()));
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

Vector flatten(const InducingBasis& basis, const BasisGradient& gradient) {
  const Index m = basis.size(), q = basis.dimensions(), count = basis.covariance().count_theta();
  Vector flat = Vector::Zero(m * q + count);
  Eigen::Map<RowMatrix>(flat.data(), m, q) = gradient.inducing.topRows(m);
  basis.covariance().add_theta_gradient(gradient.log_parameters, flat.tail(count));
  return flat;
}

CollapsedBound::CollapsedBound(RowMatrixView Y, InducingBasis basis, Index m, Index q,
                               Vector extra_noise)
    : Y_(Y), basis_(std::move(basis)), m_(m), q_(q), extra_noise_(std::move(extra_noise)) {
  require(Y.size() > 0, "Y is empty.");
  require(m > 0 && q > 0, "There must be at least one inducing point and one dimension.");
  if (Y.hasNaN()) gaps_.emplace(Y);
}

std::optional<double> CollapsedBound::evaluate(RowMatrixView X, VectorView theta, RowMatrix* dX,
                                               Vector* d_theta) {
  require(theta.size() == count_theta(), "theta must have the shape of kernel.theta.");
  require(X.cols() == q_ || X.cols() == 2 * q_,
          "The inputs and the inducing points differ in dimension.");
  if (!basis_.move_to(Eigen::Map<const RowMatrix>(theta.data(), m_, q_),
                      theta.tail(theta.size() - m_ * q_)))
    return std::nullopt;
  variance_ = X.rightCols(X.cols() - q_);
  variance_ = variance_.array().exp();
  const Observations rows{Y_, X.leftCols(q_), variance_, extra_noise_};
  const Statistics statistics = sum_statistics(basis_, rows, {}, gaps_ ? &features_ : nullptr);
  const auto value = collapse(statistics, posterior_, gaps_ ? &*gaps_ : nullptr, &features_);
  if (!value || !(dX || d_theta)) return value;

  BasisGradient gradient =
      sum_gradients(basis_, rows, posterior_, dX ? &d_mean_ : nullptr, dX ? &d_variance_ : nullptr);
  if (dX) {
    dX->resize(X.rows(), X.cols());
    dX->leftCols(q_) = d_mean_;
    dX->rightCols(variance_.cols()) = d_variance_.cwiseProduct(variance_);
    if (!dX->allFinite()) return std::nullopt;
  }
  if (d_theta) {
    finish_gradient(basis_, statistics, posterior_, gradient);
    *d_theta = flatten(basis_, gradient);
    if (!d_theta->allFinite()) return std::nullopt;
  }
  return value;
}
}  // namespace kernfold
