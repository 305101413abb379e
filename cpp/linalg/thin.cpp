#include "linalg/thin.hpp"

#include <type_traits>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
// Each block's sums stay in vector registers, of which AVX-512 has 32 and the others 16.
constexpr bool kRoomy = kLanes == 8;
constexpr int kDotColumns = kRoomy ? 5 : 2, kSumColumns = 5, kSumLength = (kRoomy ? 4 : 2) * kLanes;
constexpr int kStrip = kRoomy ? 8 : 4;
constexpr Index kSumDepth = 16;  // More vectors at once than this outrun the prefetcher.

template <int Length>
using Run = Eigen::Array<double, Length, 1>;
template <int Length>
using Load = Eigen::Map<const Run<Length>>;
template <int Length>
using Store = Eigen::Map<Run<Length>>;
template <int Value>
using Constant = std::integral_constant<int, Value>;

// Calls body(width, first) for runs that cover [first, n), each width a compile-time constant.
template <int Widest, class Body>
EIGEN_ALWAYS_INLINE void for_each_run(Index first, Index n, Body body) {
  for (; first + Widest <= n; first += Widest) body(Constant<Widest>(), first);
  if constexpr (Widest > 1) for_each_run<Widest - 1>(first, n, body);
}

template <int Rows, int Cols>
EIGEN_DONT_INLINE void dot_block(const double* const* a, const double* b, Index b_stride,
                                 Index length, double* out, Index out_stride) {
  Run<kLanes> sums[Rows * Cols];
#pragma GCC unroll 20
  for (auto& sum : sums) sum.setZero();
  const Index whole = length - length % kLanes;
  for (Index k = 0; k < whole; k += kLanes) {
#pragma GCC unroll 20
    for (int s = 0; s < Rows * Cols; ++s)
      sums[s] += Load<kLanes>(a[s / Cols] + k) * Load<kLanes>(b + s % Cols * b_stride + k);
  }
  double totals[Rows * Cols];
#pragma GCC unroll 20
  for (int s = 0; s < Rows * Cols; ++s) totals[s] = sums[s].sum();
#pragma GCC unroll 1
  for (Index k = whole; k < length; ++k) {
#pragma GCC unroll 20
    for (int s = 0; s < Rows * Cols; ++s) totals[s] += a[s / Cols][k] * b[s % Cols * b_stride + k];
  }
#pragma GCC unroll 20
  for (int s = 0; s < Rows * Cols; ++s) out[s / Cols + s % Cols * out_stride] = totals[s];
}

template <int Length, int Cols>
EIGEN_DONT_INLINE void combine_block(const double* const* a, Index depth, Index first,
                                     const double* c, Index c_stride, double* out,
                                     Index out_stride) {
  Run<Length> sums[Cols];
#pragma GCC unroll 5
  for (int j = 0; j < Cols; ++j) sums[j] = Load<Length>(out + j * out_stride);
  for (Index i = 0; i < depth; ++i) {
    const Run<Length> run = Load<Length>(a[i] + first);
#pragma GCC unroll 5
    for (int j = 0; j < Cols; ++j) sums[j] += run * c[i + j * c_stride];
  }
#pragma GCC unroll 5
  for (int j = 0; j < Cols; ++j) Store<Length>(out + j * out_stride) = sums[j];
}

// Adds to Y what kStrip columns of A, within `rows` below the diagonal, and their mirror image
// give.
template <int Length, int Cols>
EIGEN_DONT_INLINE void mirrored_block(const MatrixView& A, Index col, Range rows, const double* x,
                                      Index x_stride, double* y) {
  const double* a = A.col(col).data();
  const Index stride = A.outerStride(), n = A.rows();
  Run<Length> across[kStrip * Cols];
#pragma GCC unroll 16
  for (auto& sum : across) sum.setZero();
  for (Index i = rows.begin; i < rows.end; i += Length) {
    Run<Length> own[Cols], down[Cols];
#pragma GCC unroll 2
    for (int c = 0; c < Cols; ++c)
      own[c] = Load<Length>(x + i + c * x_stride), down[c] = Load<Length>(y + i + c * n);
#pragma GCC unroll 8
    for (int j = 0; j < kStrip; ++j) {
      const Run<Length> run = Load<Length>(a + i + j * stride);
#pragma GCC unroll 2
      for (int c = 0; c < Cols; ++c)
        down[c] += run * x[col + j + c * x_stride], across[j * Cols + c] += run * own[c];
    }
#pragma GCC unroll 2
    for (int c = 0; c < Cols; ++c) Store<Length>(y + i + c * n) = down[c];
  }
#pragma GCC unroll 16
  for (int s = 0; s < kStrip * Cols; ++s) y[col + s / Cols + s % Cols * n] += across[s].sum();
}

void add_strip(const MatrixView& A, Range strip, const MatrixView& X, Matrix& Y) {
  const Index n = A.rows(), whole = n - (n - strip.end) % kLanes;
  for_each_run<2>(0, X.cols(), [&](auto width, Index c) {
    const double* x = X.col(c).data();
    double* y = Y.col(c).data();
    if (strip.end < whole)
      mirrored_block<kLanes, width>(A, strip.begin, {strip.end, whole}, x, X.outerStride(), y);
    if (whole < n) mirrored_block<1, width>(A, strip.begin, {whole, n}, x, X.outerStride(), y);
  });
  for (Index c = 0; c < X.cols(); ++c) {
    for (Index j = strip.begin; j < strip.end; ++j) {
      double sum = A(j, j) * X(j, c);
      for (Index i = j + 1; i < strip.end; ++i)
        Y(i, c) += A(i, j) * X(j, c), sum += A(i, j) * X(i, c);
      Y(j, c) += sum;
    }
  }
}
}  // namespace

void dot_each(const double* const* vectors, MatrixView B, Eigen::Ref<Matrix> out) {
  const auto across = [&](auto height, Index i) {
    for_each_run<kDotColumns>(0, out.cols(), [&](auto width, Index j) {
      dot_block<height, width>(vectors + i, B.col(j).data(), B.outerStride(), B.rows(), &out(i, j),
                               out.outerStride());
    });
  };
  Index i = 0;
  for (; i + 4 <= out.rows(); i += 4) across(Constant<4>(), i);
  for (; i < out.rows(); ++i) across(Constant<1>(), i);
}

void add_combinations(const double* const* vectors, MatrixView C, Eigen::Ref<Matrix> out) {
  for (Index i = 0; i < C.rows(); i += kSumDepth) {
    const auto across = [&](auto length, Index k) {
      for_each_run<kSumColumns>(0, C.cols(), [&](auto width, Index j) {
        combine_block<length, width>(vectors + i, std::min(kSumDepth, C.rows() - i), k,
                                     C.col(j).data() + i, C.outerStride(), &out(k, j),
                                     out.outerStride());
      });
    };
    Index k = 0;
    for (; k + kSumLength <= out.rows(); k += kSumLength) across(Constant<kSumLength>(), k);
    for (; k + kLanes <= out.rows(); k += kLanes) across(Constant<kLanes>(), k);
    for (; k < out.rows(); ++k) across(Constant<1>(), k);
  }
}

Matrix symmetric_times(MatrixView A, MatrixView X) {
  const Index n = A.rows(), tasks = threads_for(4.0 * n * n * (1 + X.cols() / 2));
  std::vector<Matrix> sums(tasks);
  parallel_for(tasks, tasks, [&](Index task, int) {
    sums[task].setZero(n, X.cols());
    for (Index strip = task; strip < count_pieces(n, kStrip); strip += tasks)
      add_strip(A, piece(strip, kStrip, n), X, sums[task]);
  });
  for (Index task = 1; task < tasks; ++task) sums[0] += sums[task];
  return std::move(sums[0]);
}
}  // namespace kernfold
