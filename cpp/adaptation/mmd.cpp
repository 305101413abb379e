#include "adaptation/mmd.hpp"

#include "adaptation/distances.hpp"

namespace kernfold {
namespace {
void apply_kernel(VectorView squares, double precision, Vector& values) {
  const double* in = squares.data();
  double* out = values.data();
#pragma omp simd
  for (Index i = 0; i < squares.size(); ++i) out[i] = decay_minus_one(precision * in[i]);
}

void add_column_sums(const Matrix& squares, VectorView precisions, double weight,
                     Eigen::Ref<Matrix> sums) {
  Vector values(squares.rows());
  for (Index j = 0; j < squares.cols(); ++j) {
    for (Index q = 0; q < precisions.size(); ++q) {
      apply_kernel(squares.col(j), precisions[q], values);
      sums(j, q) += weight * values.sum();
    }
  }
}
}  // namespace

Matrix kernel_means(const Rows& X, const Rows& Y, VectorView precisions, const Progress& progress) {
  Matrix sums = Matrix::Zero(Y.rows(), precisions.size());
  visit_distances(X, Y, [&](Range, Range y, const Matrix& squares) {
    progress(1.0 * y.begin / Y.rows());
    add_column_sums(squares, precisions, 1, sums.middleRows(y.begin, y.size()));
  });
  return sums / X.rows();
}

Vector kernel_means(const Rows& X, VectorView precisions) {
  Matrix sums = Matrix::Zero(X.rows(), precisions.size());
  PairDistances(X).visit([&](Range x, Range y, const Matrix& squares) {
    add_column_sums(squares, precisions, x.begin == y.begin ? 1 : 2,
                    sums.middleRows(y.begin, y.size()));
  });
  return sums.colwise().mean() / X.rows();
}

double squared_mmd(const Rows& X, Index n_first, std::optional<double> given,
                   const Progress& progress) {
  const Index n = X.rows();
  const PairDistances pairs(X, !given && n <= 3000 && X.cols() > 100);
  const double precision = given ? *given : 1 / pairs.median();
  Vector weights(n), values = Vector::Zero(n), sizes = Vector::Zero(n);
  weights << Vector::Constant(n_first, 1.0 / n_first),
      Vector::Constant(n - n_first, -1.0 / (n - n_first));
  pairs.visit([&](Range x, Range y, const Matrix& squares) {
    progress(1 - std::pow(1 - 1.0 * y.begin / n, 2));
    const auto down = weights.segment(x.begin, x.size());
    Vector kernel(x.size());
    for (Index j = y.begin; j < y.end; ++j) {
      apply_kernel(squares.col(j - y.begin), precision, kernel);
      const double weight = (x.begin == y.begin ? 1 : 2) * weights[j];
      values[j] += weight * kernel.dot(down),
          sizes[j] -= std::abs(weight) * kernel.dot(down.cwiseAbs());
    }
  });
  return values.sum() > 1e-14 * sizes.sum() ? values.sum() : 0;  // Less is rounding error.
}
}  // namespace kernfold
