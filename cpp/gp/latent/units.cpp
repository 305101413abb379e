#include "gp/latent/units.hpp"

#include <cmath>

#include "linalg/pages.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr Index kNumbersPerTask = 1 << 15, kTogether = 32, kWidestNarrow = 40;

// The greatest of what body(rows) returns for blocks of a multiple of kTogether rows; NaN if any
// is.
template <class Body>
double most_of_blocks(Index n, Index width, Body body) {
  const Index step = count_pieces(kNumbersPerTask, kTogether * (width + 1)) * kTogether;
  if (n <= step) return body(Range{0, n});
  Vector results(count_pieces(n, step));
  parallel_for(results.size(), threads_for(20.0 * n * width),
               [&](Index task, int) { results[task] = body(piece(task, step, n)); });
  return results.maxCoeff<Eigen::PropagateNaN>();
}

// Both of these take the rows of W in pairs, the last of which may be one row twice.
// Narrow rows go one to each vector lane.
void project_narrow(const Strided& X, const Vector& mean, const RowMatrix& W, Range rows,
                    RowMatrix& Z) {
  using Column = Eigen::Array<double, kTogether, 1>;
  const Index d = X.cols, q = W.rows();
  Eigen::Array<double, kTogether, kWidestNarrow> tile;
  for (Index first = rows.begin; first < rows.end; first += kTogether) {
    const Index count = std::min(kTogether, rows.end - first);
    if (count == kTogether) {
      X.subtract(mean.data(), {first, first + kTogether}, {0, d}, tile.data(), 1, kTogether);
    } else {
      tile.leftCols(d).setZero();
      X.subtract(mean.data(), {first, rows.end}, {0, d}, tile.data(), 1, kTogether);
    }
    for (Index k = 0; k < q; k += 2) {
      const Index l = std::min(k + 1, q - 1);
      Column a = Column::Zero(), b = a;
      for (Index j = 0; j < d; ++j) a += tile.col(j) * W(k, j), b += tile.col(j) * W(l, j);
      double* z = &Z(first, 0);
      if (q == 2)  // The usual case vectorises.
        for (Index i = 0; i < count; ++i) z[2 * i] = a[i], z[2 * i + 1] = b[i];
      else
        for (Index i = 0; i < count; ++i) z[q * i + k] = a[i], z[q * i + l] = b[i];
    }
  }
}

void project_wide(const Strided& X, const Vector& mean, const RowMatrix& W, Range rows,
                  RowMatrix& Z) {
  using Chunk = Eigen::Array<double, 8, 1>;
  using View = Eigen::Map<const Chunk>;
  const Index d = X.cols, q = W.rows(), whole = d - d % 8;
  const bool plain = X.plain_row(0) != nullptr;
  RowMatrix tile(plain ? 0 : std::min<Index>(8, rows.size()), d);
  const Vector zeros = Vector::Zero(plain ? 0 : d);
  const double* m = plain ? mean.data() : zeros.data();
  for (Index i = rows.begin; i < rows.end; ++i) {
    const Index place = (i - rows.begin) % 8;
    if (!plain && place == 0)
      X.subtract(mean.data(), {i, std::min(i + 8, rows.end)}, {0, d}, tile.data(), d, 1);
    const double* x = plain ? X.plain_row(i) : &tile(place, 0);
    for (Index k = 0; k < q; k += 2) {
      const Index l = std::min(k + 1, q - 1);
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
  }
}
}  // namespace

Units::Units(Vector mean, Vector scale) : mean_(std::move(mean)) {
  require(mean_.size() == scale.size(), "Each column needs a mean and a scale.");
  for (Index j = 0; j < scale.size(); ++j)
    if (scale[j] > 0) kept_.push_back(j);
  run_ = std::max<Index>(256 / (kept_.size() + 1), 1);
  const Index d = kept_.size();
  kept_means_.resize(run_ * d), kept_scales_.resize(run_ * d);
  for (Index j = 0; j < d; ++j) kept_means_[j] = mean_[kept_[j]], kept_scales_[j] = scale[kept_[j]];
  for (Index at = d; at < run_ * d; at += d)
    kept_means_.segment(at, d) = kept_means_.head(d),
                            kept_scales_.segment(at, d) = kept_scales_.head(d);
}

std::pair<RowMatrix, double> Units::to_model(const Strided& X,
                                             const std::optional<Indices>& chosen) const {
  require(X.cols == columns(), "X must have one column for each mean.");
  require(!chosen || (chosen->array() >= 0 && chosen->array() < X.rows).all(), "No such row.");
  const Index n = chosen ? chosen->size() : X.rows, d = kept_.size();
  const bool whole_rows = d == X.cols && X.plain_row(0);
  const bool plain = whole_rows && !chosen && X.row_step == d;
  RowMatrix Y = large<RowMatrix>(n, d);
  const double largest = most_of_blocks(n, d, [&, X](Range rows) {
    double most = 0;
    for (Index first = rows.begin; first < rows.end; first += run_) {
      const Index count = std::min(run_, rows.end - first);
      double* y = Y.data() + first * d;
      const auto row = [&](Index i) { return chosen ? (*chosen)[first + i] : first + i; };
      for (Index i = 0; i < count && whole_rows && !plain; ++i)
        std::copy_n(X.plain_row(row(i)), d, y + i * d);
      for (Index j = 0; j < d && !whole_rows; ++j)
        for (Index i = 0, column = kept_[j]; i < count; ++i) y[i * d + j] = X(row(i), column);
      const double* x = plain ? X.plain_row(first) : y;
      const double *m = kept_means_.data(), *s = kept_scales_.data();
#pragma omp simd reduction(max : most)
      for (Index j = 0; j < count * d; ++j) {
        const double value = (x[j] - m[j]) / s[j], size = value == value ? std::abs(value) : 0;
        y[j] = value;
        most = size > most ? size : most;
      }
    }
    return most;
  });
  return {std::move(Y), largest};
}

void Units::to_data(RowMatrixView Y, bool shifted, Eigen::Ref<RowMatrix> X) const {
  const Index n = Y.rows(), d = columns(), count = kept_.size();
  require(Y.cols() == count || Y.cols() == 1, "Y must have the model's columns, or one.");
  require(X.rows() == n && X.cols() == d, "The result must have the data's columns.");
  const bool plain = Y.cols() == d && count == d && Y.outerStride() == d && X.outerStride() == d;
  const double *m = kept_means_.data(), *s = kept_scales_.data(), shift = shifted;
  most_of_blocks(n, d, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; i += plain ? run_ : 1) {
      const double* y = Y.row(i).data();
      double* x = X.row(i).data();
      if (plain) {
        const Index size = std::min(run_, rows.end - i) * d;
#pragma omp simd
        for (Index j = 0; j < size; ++j) x[j] = y[j] * s[j] + shift * m[j];
        continue;
      }
      if (count < d) X.row(i) = shift * mean_.transpose();
      for (Index j = 0; j < count; ++j) x[kept_[j]] = y[Y.cols() > 1 ? j : 0] * s[j] + shift * m[j];
    }
    return 0.0;
  });
}

std::pair<RowMatrix, double> Units::project(const Strided& X, const Strided& W) const {
  const Index d = columns(), q = W.cols;
  require(X.cols == d && W.rows == static_cast<Index>(kept_.size()),
          "X must have the data's columns, and W a row for each of the model's.");
  RowMatrix weights = RowMatrix::Zero(q, d), Z = large<RowMatrix>(X.rows, q);
  for (Index j = 0; j < W.rows; ++j)
    for (Index k = 0; k < q; ++k) weights(k, kept_[j]) = W(j, k) / kept_scales_[j];
  const double size = most_of_blocks(X.rows, d, [&](Range rows) {
    (d <= kWidestNarrow ? project_narrow : project_wide)(X, mean_, weights, rows, Z);
    return Eigen::Map<Vector>(Z.data() + rows.begin * q, rows.size() * q).lpNorm<1>();
  });
  return {std::move(Z), size};
}
}  // namespace kernfold
