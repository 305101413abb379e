#include "linalg/thin.hpp"

#include <type_traits>

namespace kernfold {
namespace {
using Lanes = Eigen::Array<double, kLanes, 1>;
using Load = Eigen::Map<const Lanes>;

template <int Rows, int Cols>
void dot_block(const double* const* a, const double* b, Index b_stride, Index length, double* out,
               Index out_stride) {
  Lanes sums[Rows * Cols];
#pragma GCC unroll 12
  for (Lanes& sum : sums) sum.setZero();
  const Index whole = length - length % kLanes;
  for (Index k = 0; k < whole; k += kLanes) {
#pragma GCC unroll 12
    for (int s = 0; s < Rows * Cols; ++s)
      sums[s] += Load(a[s / Cols] + k) * Load(b + s % Cols * b_stride + k);
  }
#pragma GCC unroll 12
  for (int s = 0; s < Rows * Cols; ++s) {
    double sum = sums[s].sum();
    for (Index k = whole; k < length; ++k) sum += a[s / Cols][k] * b[s % Cols * b_stride + k];
    out[s / Cols + s % Cols * out_stride] = sum;
  }
}

template <int Rows, int Cols>
void combine_block(const double* const* vectors, const double* c, Index c_stride, Index length,
                   double* __restrict out, Index out_stride) {
  const double* a[Rows];
  double weights[Cols][Rows];
  for (int i = 0; i < Rows; ++i) {
    a[i] = vectors[i];
    for (int j = 0; j < Cols; ++j) weights[j][i] = c[i + j * c_stride];
  }
#pragma omp simd
  for (Index k = 0; k < length; ++k) {
    double sums[Cols];
#pragma GCC unroll 4
    for (int j = 0; j < Cols; ++j) {
      sums[j] = out[k + j * out_stride];
#pragma GCC unroll 4
      for (int i = 0; i < Rows; ++i) sums[j] += weights[j][i] * a[i][k];
    }
#pragma GCC unroll 4
    for (int j = 0; j < Cols; ++j) out[k + j * out_stride] = sums[j];
  }
}

// Covers a rows x cols table with blocks whose sides are compile-time constants.
template <class Body>
void for_each_block(Index rows, Index cols, Body body) {
  const auto across = [&](auto height, Index i) {
    Index j = 0;
    for (; j + 2 <= cols; j += 2) body(height, std::integral_constant<int, 2>(), i, j);
    if (j < cols) body(height, std::integral_constant<int, 1>(), i, j);
  };
  Index i = 0;
  for (; i + 4 <= rows; i += 4) across(std::integral_constant<int, 4>(), i);
  for (; i < rows; ++i) across(std::integral_constant<int, 1>(), i);
}
}  // namespace

void dot_each(const double* const* vectors, MatrixView B, Eigen::Ref<Matrix> out) {
  for_each_block(out.rows(), out.cols(), [&](auto height, auto width, Index i, Index j) {
    dot_block<height, width>(vectors + i, B.col(j).data(), B.outerStride(), B.rows(), &out(i, j),
                             out.outerStride());
  });
}

void add_combinations(const double* const* vectors, MatrixView C, Eigen::Ref<Matrix> out) {
  for_each_block(C.rows(), C.cols(), [&](auto height, auto width, Index i, Index j) {
    combine_block<height, width>(vectors + i, C.col(j).data() + i, C.outerStride(), out.rows(),
                                 out.col(j).data(), out.outerStride());
  });
}
}  // namespace kernfold
