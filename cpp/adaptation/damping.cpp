#include "adaptation/damping.hpp"

#include "adaptation/scores.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/product.hpp"
#include "linalg/svd.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace kernfold {
namespace {
constexpr double kRidge = 0.5;  // Of the source's mean variance. Weak directions are mostly noise.
constexpr double kExcess = 4;   // The least ratio of variances that is damped.

Matrix covariance(MatrixView points) {
  const Matrix lower = Rows::of_columns(points).centred().column_gram() / points.cols();
  return lower.selfadjointView<Eigen::Lower>();
}
}  // namespace

std::optional<Matrix> damping(MatrixView source, IndicesView labels, Index n_classes,
                              MatrixView target) {
  const Index d = source.rows();
  Matrix S = covariance(source), T = covariance(target);
  const double ridge = kRidge * S.trace() / d;
  S.diagonal().array() += ridge, T.diagonal().array() += ridge;
  Cholesky cholesky(d);
  if (!cholesky.factor(S)) return std::nullopt;
  // The eigenvalues are the ratios of the target's variance to the source's.
  const Matrix inverse = cholesky.whiten(Matrix::Identity(d, d));
  const Matrix ratios = product_nt(product(inverse, T), inverse);
  const Matrix Y = indicators(labels, n_classes).leftCols(n_classes - 1);
  const Matrix apart =
      orthonormal_basis(product(inverse, Rows::of_columns(source).centred().transposed_times(Y)));
  const double left =
      apart.cols() > 0 ? -largest_eigenvalue(-product_tn(apart, product(ratios, apart))) : 1;
  const double limit = kExcess / std::pow(std::min(left, 1.0), 2);
  if (largest_eigenvalue(ratios) <= limit) return std::nullopt;
  const auto [values, vectors] = symmetric_eigen(ratios, d);
  const Matrix V = product_tn(inverse, vectors);
  const Vector kept = (limit / values.array()).min(1).square();
  return product_nt(V * kept.asDiagonal(), product(S, V));
}
}  // namespace kernfold
