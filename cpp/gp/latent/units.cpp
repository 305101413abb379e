#include "gp/latent/units.hpp"

#include <cmath>
#include <vector>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr Index kNumbersPerTask = 1 << 15;

Index rows_per_task(Index width) { return std::max<Index>(1, kNumbersPerTask / (width + 1)); }

template <class Body>
void for_each_block(Index n, Index width, Body body) {
  const Index step = rows_per_task(width);
  parallel_for(count_pieces(n, step), threads_for(20.0 * n * width),
               [&](Index task, int) { body(piece(task, step, n), task); });
}

std::vector<Index> kept_columns(VectorView mean, VectorView scale) {
  require(mean.size() == scale.size(), "Each column needs a mean and a scale.");
  std::vector<Index> kept;
  for (Index j = 0; j < scale.size(); ++j)
    if (scale[j] > 0) kept.push_back(j);
  return kept;
}

// Short rows would leave vector registers half empty, so several rows are treated as one.
Index rows_per_run(Index n, Index width) { return std::clamp<Index>(512 / (width + 1), 1, n + 1); }
}  // namespace

std::pair<RowMatrix, double> to_model(RowMatrixView X, VectorView mean, VectorView scale) {
  require(X.cols() == mean.size(), "X must have one column for each mean.");
  const std::vector<Index> kept = kept_columns(mean, scale);
  const Index n = X.rows(), d = kept.size(), run = rows_per_run(n, d);
  const bool plain = d == X.cols() && X.outerStride() == d;
  const Eigen::ArrayXd means = Vector(mean(kept)).replicate(run, 1);
  const Eigen::ArrayXd scales = Vector(scale(kept)).replicate(run, 1);
  RowMatrix Y(n, d);
  Vector largest = Vector::Zero(count_pieces(n, rows_per_task(d)) + 1);
  for_each_block(n, d, [&](Range rows, Index task) {
    double most = 0;
    for (Index first = rows.begin; first < rows.end; first += run) {
      const Index count = std::min(run, rows.end - first);
      double* y = Y.data() + first * d;
      for (Index i = 0; i < count && !plain; ++i)
        for (Index j = 0; j < d; ++j) y[i * d + j] = X(first + i, kept[j]);
      const double *x = plain ? X.data() + first * d : y, *m = means.data(), *s = scales.data();
#pragma omp simd reduction(max : most)
      for (Index j = 0; j < count * d; ++j) {
        const double value = (x[j] - m[j]) / s[j], size = value == value ? std::abs(value) : 0;
        y[j] = value;
        most = size > most ? size : most;
      }
    }
    largest[task] = most;
  });
  return {std::move(Y), largest.maxCoeff()};
}

RowMatrix to_data(RowMatrixView Y, VectorView mean, VectorView scale) {
  const std::vector<Index> kept = kept_columns(mean, scale);
  const Index n = Y.rows(), d = mean.size(), count = kept.size(), run = rows_per_run(n, d);
  require(Y.cols() == count || Y.cols() == 1, "Y must have the model's columns, or one.");
  const bool plain = Y.cols() == d && count == d && Y.outerStride() == d;
  const Eigen::ArrayXd means = mean.replicate(run, 1), scales = scale.replicate(run, 1);
  RowMatrix X(n, d);
  for_each_block(n, d, [&](Range rows, Index) {
    for (Index first = rows.begin; first < rows.end; first += run) {
      const Index height = std::min(run, rows.end - first);
      double* x = X.data() + first * d;
      if (!plain) std::fill_n(x, height * d, 0.0);
      for (Index i = 0; i < height && !plain; ++i)
        for (Index j = 0; j < count; ++j) x[i * d + kept[j]] = Y(first + i, Y.cols() > 1 ? j : 0);
      const double *y = plain ? Y.data() + first * d : x, *m = means.data(), *s = scales.data();
#pragma omp simd
      for (Index j = 0; j < height * d; ++j) x[j] = y[j] * s[j] + m[j];
    }
  });
  return X;
}

RowMatrix project(RowMatrixView X, VectorView mean, RowMatrixView W) {
  using Chunk = Eigen::Array<double, 8, 1>;
  using View = Eigen::Map<const Chunk>;
  const Index n = X.rows(), d = X.cols(), q = W.rows(), whole = d - d % 8;
  require(mean.size() == d && W.cols() == d, "X, the mean and W must be equally wide.");
  RowMatrix Z(n, q);
  for_each_block(n, d, [&](Range rows, Index) {
    for (Index i = rows.begin; i < rows.end; ++i)
      for (Index k = 0; k < q; k += 2) {  // In pairs, the last of which may be one row twice.
        const Index l = std::min(k + 1, q - 1);
        const double *x = X.row(i).data(), *m = mean.data();
        const double *a = W.row(k).data(), *b = W.row(l).data();
        Chunk by_a = Chunk::Zero(), by_b = by_a;
        for (Index j = 0; j < whole; j += 8) {
          const Chunk centred = View(x + j) - View(m + j);
          by_a += centred * View(a + j), by_b += centred * View(b + j);
        }
        double first = by_a.sum(), second = by_b.sum();
#pragma GCC unroll 7
        for (Index j = 0; j < 7; ++j)
          if (const Index at = whole + j; at < d)
            first += (x[at] - m[at]) * a[at], second += (x[at] - m[at]) * b[at];
        Z(i, k) = first, Z(i, l) = second;
      }
  });
  return Z;
}
}  // namespace kernfold
