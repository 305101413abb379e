#include "gp/sparse/stochastic.hpp"

#include <cmath>

#include "linalg/product.hpp"

namespace kernfold {
std::optional<double> natural_step(const InducingBasis& basis, const Statistics& statistics,
                                   double rate, RunningPosterior& posterior,
                                   BasisGradient& gradient) {
  auto& [q, information] = posterior;
  const Index m = basis.size(), d = q.mean.cols();
  require(information.rows() == m && information.cols() == m && 0 <= rate && rate <= 1,
          "The posterior does not match the inducing points, or the rate is not from 0 to 1.");
  finish_gradient(basis, statistics, q, gradient);
  const Matrix smoothed = product(statistics.spread, q.mean) * q.shares.asDiagonal();
  const Matrix d_mean = statistics.pull - smoothed - q.mean;
  basis.add_gradient(basis.unwhiten(-product_nt(d_mean, q.mean)), false, gradient);

  const Matrix T = statistics.gram + statistics.spread, identity = Matrix::Identity(m, m);
  Cholesky precision(m);
  if (!precision.factor(Matrix(identity + information))) return std::nullopt;
  const double divergence =
      d * (q.covariance.trace() - m + precision.log_determinant()) + q.mean.squaredNorm();
  const double value =
      statistics.rest + 0.5 * (d * (identity - q.covariance).cwiseProduct(T).sum() -
                               smoothed.cwiseProduct(q.mean).sum() - divergence);

  information += rate * (T - information);
  if (!precision.factor(Matrix(identity + information))) return std::nullopt;
  q.covariance = precision.solve(identity);
  q.mean += rate * precision.solve(d_mean);
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

Matrix carry_mean(const InducingBasis& from, const InducingBasis& to, const Matrix& mean) {
  require(from.ready() && to.ready() && from.size() == to.size() && mean.rows() == to.size() &&
              from.dimensions() == to.dimensions() && mean.cols() > 0,
          "The two bases and the mean must be of one size.");
  const Matrix weights = product_tn(from.inverse_factor(), mean);
  const Points inducing = to.inducing();  // A copy, in case the two are one.
  return to.whiten(product(from.cross_covariance(inducing), weights) + from.jitter() * weights);
}
}  // namespace kernfold
