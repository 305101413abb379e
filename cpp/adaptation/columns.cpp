#include "adaptation/columns.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "adaptation/scores.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
using Limits = std::numeric_limits<double>;

// Calls body(position, column, value) for a row's stored values; of dense rows, those in `cols`.
template <class Body>
void for_each_value(Rows::Stored row, Range cols, Body body) {
  if (row.columns) {
    for (Index k = 0; k < row.size; ++k) body(k, row.columns[k], row.values[k]);
  } else {
#pragma omp simd
    for (Index j = cols.begin; j < cols.end; ++j) body(j, j, row.values[j]);
  }
}

// Writes map(table entry, value) for each stored value, and then gives the rows unit length if
// asked.
template <class Map>
Rows map_values(const Rows& X, IndicesView groups, Eigen::Ref<Vector> out, Map map,
                bool normalize = false) {
  std::vector<Index> starts(X.rows() + 1, 0);
  for (Index i = 0; i < X.rows(); ++i) starts[i + 1] = starts[i] + X.stored(i).size;
  require(starts.back() == out.size(), "The output must hold every stored value.");
  // Long runs, as threads that touch one new huge page at once both wait for it to be cleared.
  const int threads = threads_for(30 * X.stored_size());
  const Index tasks = threads * (1 + out.size() / (threads << 21));
  const Index step = std::max<Index>(count_pieces(X.rows(), tasks), 1);
  parallel_for(count_pieces(X.rows(), step), threads, [&](Index t, int) {
    const Range rows = piece(t, step, X.rows());
    for (Index i = rows.begin; i < rows.end; ++i) {
      double* row = out.data() + starts[i];
      const Index first = groups[i] * X.cols();
      for_each_value(X.stored(i), {0, X.cols()},
                     [=](Index k, Index j, double x) { row[k] = map(first + j, x); });
      if (!normalize) continue;
      Eigen::Map<Vector> line(row, X.stored(i).size);
      if (const double norm = line.norm(); norm > 0) line *= 1 / norm;
    }
  });
  return X.with_values(out.data());
}

void require_table(const Rows& X, IndicesView groups, Index rows, Index cols) {
  require(groups.size() == X.rows() && cols == X.cols() &&
              (groups.array() >= 0 && groups.array() < rows).all(),
          "Each row needs a group, and each group an entry for every column.");
}

void require_tables(const Rows& X, IndicesView groups, RowMatrixView A, RowMatrixView B) {
  require_table(X, groups, A.rows(), A.cols());
  require(A.rows() == B.rows() && A.cols() == B.cols(), "The tables must match.");
}

// Fills the entries `cols` of one group's row in each table.
void describe(const Rows& X, Range cols, Index group, ColumnStatistics& out) {
  const double n = X.rows();
  const Index width = cols.size();
  Eigen::ArrayXXd work = Eigen::ArrayXXd::Zero(width, 7);
  work.col(0) = Limits::infinity(), work.col(1) = -Limits::infinity();
  const auto column = [&](Index c) { return work.col(c).data() - cols.begin; };
  double *low = column(0), *high = column(1), *mean = column(2), *stored = column(3);
  double *unit = column(4), *drift = column(5), *squares = column(6);
  double* ties = &out.ties(group, 0);
  for (Index i = 0; i < X.rows(); ++i) {
    if (i % 1024 == 0) check_interrupt();
    for_each_value(X.stored(i), cols, [=, share = 1 / n](Index, Index j, double x) {
      const double least = low[j], most = high[j];
      low[j] = x < least ? x : least, high[j] = x > most ? x : most;
      mean[j] += share * x, stored[j] += 1;
    });
  }
  for (Index j = cols.begin; j < cols.end; ++j) {
    if (stored[j] < n) low[j] = std::min(low[j], 0.0), high[j] = std::max(high[j], 0.0);
    const double range = high[j] - low[j], size = std::max(high[j], -low[j]);
    if (!std::isfinite(range)) throw NumericalError("The data's range overflows; rescale them.");
    unit[j] = range > 8 * Limits::epsilon() * size && range > 1e-300 ? 1 / range : 0;
  }
  for (Index i = 0; i < X.rows(); ++i) {
    if (i % 1024 == 0) check_interrupt();
    for_each_value(X.stored(i), cols, [=](Index, Index j, double x) {
      const double z = (x - mean[j]) * unit[j];
      drift[j] += z, squares[j] += z * z, ties[j] += x == low[j];
    });
  }
  for (Index j = cols.begin; j < cols.end; ++j) {
    const double zeros = n - stored[j], z = -mean[j] * unit[j];
    const double shift = (drift[j] + zeros * z) / n;  // The first pass's rounding error.
    const double variance = (squares[j] + zeros * z * z) / n - shift * shift;
    out.mean(group, j) = unit[j] > 0 ? mean[j] + shift / unit[j] : low[j];
    out.deviation(group, j) = unit[j] > 0 ? std::sqrt(variance) / unit[j] : 0;
    out.minimum(group, j) = low[j];
    ties[j] = (ties[j] + (low[j] == 0 ? zeros : 0) - 1) / n;
  }
}
}  // namespace

ColumnStatistics column_statistics(const Rows& X, IndicesView groups, Index n_groups) {
  require_table(X, groups, n_groups, X.cols());
  std::vector<std::vector<std::int64_t>> members(n_groups);
  for (Index i = 0; i < X.rows(); ++i) members[groups[i]].push_back(i);
  const RowMatrix zero = RowMatrix::Zero(n_groups, X.cols());
  ColumnStatistics out{zero, zero, zero, zero};
  // Threads take whole groups first, and then share out the columns of each.
  const int threads = threads_for(30 * X.stored_size());
  const Index cuts = X.is_sparse() || X.cols() < 64 ? 1 : threads / std::gcd(n_groups, threads);
  const Index step = count_pieces(X.cols(), cuts), pieces = count_pieces(X.cols(), step);
  parallel_for(n_groups * pieces, threads, [&](Index task, int) {
    const Rows part = X.take(view(members[task / pieces]));
    require(part.rows() > 0, "Every group needs a row.");
    describe(part, piece(task % pieces, step, X.cols()), task / pieces, out);
  });
  return out;
}

bool all_finite(VectorView values) {
  constexpr Index kStep = 1 << 16;
  std::atomic<bool> finite{true};
  const Index n = values.size();
  parallel_for(count_pieces(n, kStep), threads_for(10.0 * n), [&](Index task, int) {
    const Range range = piece(task, kStep, n);
    if ((0 * values.segment(range.begin, range.size())).sum() != 0) finite = false;
  });
  return finite;
}

void copy_by_rows(MatrixView A, Eigen::Ref<RowMatrix> out) {
  require(A.rows() == out.rows() && A.cols() == out.cols(), "The shapes must match.");
  parallel_for(count_pieces(A.rows(), 64), threads_for(40.0 * A.size()), [&](Index task, int) {
    const Range rows = piece(task, 64, A.rows());
    Index first = 0;
    for (; first + 8 <= A.cols(); first += 8)  // Eight columns fill a cache line of each row.
      for (Index i = rows.begin; i < rows.end; ++i)
        out.block<1, 8>(i, first) = A.block<1, 8>(i, first);
    for (Index j = first; j < A.cols(); ++j)
      for (Index i = rows.begin; i < rows.end; ++i) out(i, j) = A(i, j);
  });
}

void restore(const Rows& X, IndicesView groups, RowMatrixView mean, RowMatrixView scale,
             Eigen::Ref<Vector> out) {
  require_tables(X, groups, mean, scale);
  const double *means = mean.data(), *scales = scale.data();
  map_values(X, groups, out, [=](Index at, double x) { return x * scales[at] + means[at]; });
}

Rows standardize(const Rows& X, IndicesView groups, RowMatrixView mean, RowMatrixView factor,
                 Eigen::Ref<Vector> out) {
  require_tables(X, groups, mean, factor);
  const double *means = mean.data(), *factors = factor.data();
  if (!X.is_sparse())
    return map_values(X, groups, out,
                      [=](Index at, double x) { return (x - means[at]) * factors[at]; });
  return map_values(X, groups, out, [=](Index at, double x) { return x * factors[at]; })
      .minus(indicators(groups, mean.rows()), mean.cwiseProduct(factor).transpose());
}

Rows take_roots(const Rows& X, IndicesView groups, RowMatrixView floor, RowMatrixView factor,
                Eigen::Ref<Vector> out) {
  require_tables(X, groups, floor, factor);
  const double *floors = floor.data(), *factors = factor.data();
  const auto root = [=](Index at, double x) {
    const double height = (x - floors[at]) * factors[at];
    return std::sqrt((height + std::abs(height)) / 2);  // A maximum would not vectorise.
  };
  return map_values(X, groups, out, root, true);
}
}  // namespace kernfold
