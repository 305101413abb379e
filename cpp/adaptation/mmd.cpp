#include "adaptation/mmd.hpp"

#include "adaptation/distances.hpp"

namespace kernfold {
namespace {
void add_column_sums(const Matrix& squares, VectorView precisions, double weight,
                     Eigen::Ref<Matrix> sums) {
  Vector values(squares.rows());
  for (Index j = 0; j < squares.cols(); ++j) {
    const double* column = squares.col(j).data();
    for (Index q = 0; q < precisions.size(); ++q) {
      const double precision = precisions[q];
      double* out = values.data();
#pragma omp simd
      for (Index i = 0; i < squares.rows(); ++i) out[i] = decay_minus_one(precision * column[i]);
      sums(j, q) += weight * values.sum();
    }
  }
}
}  // namespace

Matrix kernel_means(const Rows& X, const Rows& Y, VectorView precisions) {
  Matrix sums = Matrix::Zero(Y.rows(), precisions.size());
  visit_distances(X, Y, [&](Range, Range y, const Matrix& squares) {
    add_column_sums(squares, precisions, 1, sums.middleRows(y.begin, y.size()));
  });
  return sums / X.rows();
}

Vector kernel_means(const Rows& X, VectorView precisions) {
  Matrix sums = Matrix::Zero(X.rows(), precisions.size());
  visit_distances(X, [&](Range x, Range y, const Matrix& squares) {
    add_column_sums(squares, precisions, x.begin == y.begin ? 1 : 2,
                    sums.middleRows(y.begin, y.size()));
  });
  return sums.colwise().mean() / X.rows();
}

double squared_mmd(const Rows& X, const Rows& Y, double precision) {
  const Vector precisions = Vector::Constant(1, precision);
  const double within = kernel_means(X, precisions)[0] + kernel_means(Y, precisions)[0];
  const double square = within - 2 * kernel_means(X, Y, precisions).mean();
  return square > -1e-14 * within ? square : 0;  // Less than this is rounding error.
}
}  // namespace kernfold
