#include "linalg/cholesky.hpp"

#include <cmath>
#include <limits>

#include "linalg/pages.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
using Block = Eigen::Map<Eigen::Array<double, kPanel, kPanel>>;
using ConstBlock = Eigen::Map<const Eigen::Array<double, kPanel, kPanel>>;

// X <- X L^-T by substitution; multiplying by an inverse would lose digits when K is near singular.
void substitute(Block X, ConstBlock L, const double* reciprocal) {
#pragma GCC unroll 16
  for (Index j = 0; j < kPanel; ++j) {
    PanelColumn x = X.col(j);
#pragma GCC unroll 16
    for (Index k = 0; k < j; ++k) x -= X.col(k) * L(j, k);
    X.col(j) = x * reciprocal[j];
  }
}

// x -= X(row, depth) L(depth, col) for one block. This reads L by columns, which no panel product
// does.
EIGEN_DONT_INLINE void subtract_later(PanelMatrix& X, const PanelMatrix& L, Index row, Index col,
                                      Range depth) {
  Block x(X.at(row, col));
  for (Index first = 0; first < kPanel; first += kRegisterColumns) {
    PanelColumn sums[kRegisterColumns];
#pragma GCC unroll 8
    for (Index j = 0; j < kRegisterColumns; ++j) sums[j].setZero();
    const double* solved = X.at(row, depth.begin);
    for (Index later = depth.begin; later < depth.end; later += kPanel) {
      const double* factors = L.at(later, col + first);
#pragma GCC unroll 2
      for (Index k = 0; k < kPanel; ++k, solved += kPanel) {
        const PanelColumn column = Eigen::Map<const PanelColumn>(solved);
#pragma GCC unroll 8
        for (Index j = 0; j < kRegisterColumns; ++j) sums[j] += column * factors[j * kPanel + k];
      }
    }
#pragma GCC unroll 8
    for (Index j = 0; j < kRegisterColumns; ++j) x.col(first + j) -= sums[j];
  }
}

// X <- X L^-1, from the last column back.
void substitute_back(Block X, ConstBlock L, const double* reciprocal) {
#pragma GCC unroll 16
  for (Index j = kPanel - 1; j >= 0; --j) {
    PanelColumn x = X.col(j);
#pragma GCC unroll 16
    for (Index k = kPanel - 1; k > j; --k) x -= X.col(k) * L(k, j);
    X.col(j) = x * reciprocal[j];
  }
}

void pad_with_identity(PanelMatrix& K, Tile tile, Index n) {
  if (tile.rows.end <= n) return;
  K.strip(tile.rows.end - kPanel, tile.cols).bottomRows(tile.rows.end - n).setZero();
  for (Index i = n; i < tile.cols.end; ++i) K(i, i) = 1;
}
}  // namespace

void copy_lower(MatrixView K, Tile tile, PanelMatrix& L) {
  const Index n = K.rows();
  for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel) {
    const Range cols{tile.cols.begin, std::min({tile.cols.end, row + kPanel, n})};
    if (row + kPanel <= n)
      L.strip(row, cols) = K.middleRows<kPanel>(row).middleCols(cols.begin, cols.size());
    else
      L.strip(row, cols).topRows(n - row) = K.block(row, cols.begin, n - row, cols.size());
  }
}

Cholesky::Cholesky(Index n)
    : n_(n),
      L_(n, n, PanelMatrix::Shape::kLower),
      reciprocal_(padded(n)),
      finished_(count_pieces(n, kTile)) {}

void Cholesky::resize(Index n) {
  n_ = n;
  L_.resize(n, n);
}

// Left-looking. A tile needs only the tiles to its left and its column's diagonal tile, which are
// all earlier tasks, so threads flow from one column into the next with no barrier.
bool Cholesky::factor(const Fill& fill, int threads) {
  for (auto& columns : finished_) columns = 0;
  std::atomic<bool> definite{true};
  parallel_for(count_lower_tiles(n_), threads, [&](Index index, int thread) {
    const Tile tile = lower_tile(index, n_);
    auto& own_row = finished_[tile.rows.begin / kTile];
    auto& pivot_row = finished_[tile.cols.begin / kTile];
    if (definite) {
      fill(L_, tile, thread);
      pad_with_identity(L_, tile, n_);
    }
    wait_until(own_row, tile.cols.begin);
    wait_until(pivot_row, tile.cols.begin);
    if (definite) subtract_product(L_, trimmed(tile, n_, n_), L_, L_, {0, tile.cols.begin});
    if (tile.lower_only) {
      if (definite && !factor_diagonal_tile(tile.cols)) definite = false;
    } else {
      wait_until(pivot_row, tile.cols.end);
      if (definite) whiten_tile(L_, trimmed(tile, n_, n_));
    }
    own_row.store(tile.cols.end, std::memory_order_release);
  });
  return definite;
}

bool Cholesky::factor(MatrixView K) {
  const auto fill = [&](PanelMatrix& L, Tile tile, int) { copy_lower(K, tile, L); };
  return factor(std::ref(fill), threads_for(std::pow(n_, 3) / 3));
}

bool Cholesky::factor_diagonal_tile(Range range) {
  for (Index col = range.begin; col < range.end; col += kPanel) {
    const Range block{col, col + kPanel};
    subtract_product(L_, trimmed({block, block}, n_, n_), L_, L_, {range.begin, col});
    if (!factor_diagonal_block(col)) return false;
    finish_column(L_, {block.end, std::min(range.end, n_)}, range.begin, col);
  }
  return true;
}

bool Cholesky::factor_diagonal_block(Index first) {
  Block L(L_.at(first, first));
  const PanelColumn position = PanelColumn::LinSpaced(0, kPanel - 1);
  for (Index j = 0; j < kPanel; ++j) {
    PanelColumn x = L.col(j);
    for (Index k = 0; k < j; ++k) x -= L.col(k) * L(j, k);
    if (!(x[j] > 0 && x[j] < std::numeric_limits<double>::infinity())) return false;
    const double reciprocal = reciprocal_[first + j] = 1 / std::sqrt(x[j]);
    L.col(j) = (position >= static_cast<double>(j)).select(x * reciprocal, 0.0);
  }
  return true;
}

// Solves for one block of columns, given that those before `tile_begin` are already subtracted.
void Cholesky::finish_column(PanelMatrix& X, Range rows, Index tile_begin, Index col) const {
  subtract_product(X, {rows, {col, std::min(col + kPanel, n_)}}, X, L_, {tile_begin, col});
  for (Index row = rows.begin; row < rows.end; row += kPanel)
    substitute(Block(X.at(row, col)), ConstBlock(L_.at(col, col)), reciprocal_.data() + col);
}

void Cholesky::whiten_tile(PanelMatrix& X, Tile tile) const {
  Range rows{tile.rows.begin, tile.rows.begin};
  for (Index col = tile.cols.begin; col < tile.cols.end; col += kPanel) {
    // The panels of an upper triangular X join in one by one.
    while (rows.end < tile.rows.end && X.stored(rows.end).begin <= col)
      rows.end = std::min(rows.end + kPanel, tile.rows.end);
    finish_column(X, rows, tile.cols.begin, col);
  }
}

void Cholesky::whiten_rows(PanelMatrix& X, Range rows) const {
  for (Index col = X.stored(rows.begin).begin; col < L_.cols(); col += kTile) {
    check_interrupt();
    const Tile tile{rows, {col, std::min(col + kTile, n_)}};
    subtract_product(X, tile, X, L_, {0, col});
    whiten_tile(X, tile);
  }
}

void Cholesky::invert_rows(PanelMatrix& U, Range rows) const {
  for (Index row = rows.begin; row < rows.end; row += kPanel) {
    U.strip(row, U.stored(row)).setZero();
    Block(U.at(row, row)).matrix().setIdentity();
  }
  whiten_rows(U, {rows.begin, std::min(rows.end, n_)});
}

double Cholesky::log_determinant() const { return -2 * reciprocal_.head(n_).array().log().sum(); }

// A tile of columns at a time from the last, and the later ones in pieces that stay in the cache.
void Cholesky::unwhiten_rows(PanelMatrix& X, Range rows) const {
  const Index size = L_.cols();
  for (Index index = count_pieces(size, kTile) - 1; index >= 0; --index) {
    check_interrupt();
    const Range cols = piece(index, kTile, size);
    for (Index later = cols.end; later < size; later += 2 * kTile)
      for (Index col = cols.begin; col < cols.end; col += kPanel)
        for (Index row = rows.begin; row < rows.end; row += kPanel)
          subtract_later(X, L_, row, col, {later, std::min(later + 2 * kTile, size)});
    for (Index col = cols.end - kPanel; col >= cols.begin; col -= kPanel) {
      for (Index row = rows.begin; row < rows.end; row += kPanel) {
        if (col + kPanel < cols.end) subtract_later(X, L_, row, col, {col + kPanel, cols.end});
        substitute_back(Block(X.at(row, col)), ConstBlock(L_.at(col, col)),
                        reciprocal_.data() + col);
      }
    }
  }
}

// Each task packs its own columns of B, so they are still in the cache when it solves for them.
Matrix Cholesky::apply(MatrixView B, bool both_factors) const {
  Matrix result = large(n_, B.cols());
  if (result.size() == 0) return result;
  const int threads = threads_for((1.0 + both_factors) * n_ * n_ * B.cols());
  const Index rounds = count_pieces(B.cols(), kTile * threads);
  const Index step = rows_per_task(B.cols(), rounds * threads);
  std::vector<PanelMatrix> packed(threads);
  parallel_for(count_pieces(B.cols(), step), threads, [&](Index task, int thread) {
    const Range own = piece(task, step, B.cols()), rows{0, own.size()};
    PanelMatrix& X = packed[thread];
    X.resize(own.size(), n_);
    if (own.size() % kPanel != 0) X.strip(X.rows() - kPanel, {0, X.cols()}).setZero();
    X.assign(B.middleCols(own.begin, own.size()).transpose());
    for (Index row = 0; row < rows.end; row += kPanel) X.strip(row, {n_, X.cols()}).setZero();
    whiten_rows(X, rows);
    if (both_factors) unwhiten_rows(X, rows);
    for (Index row = 0; row < rows.end; row += kPanel)
      for (Index first = 0; first < n_; first += kTile) {
        const Index height = std::min(kPanel, rows.end - row), width = std::min(kTile, n_ - first);
        result.block(first, own.begin + row, width, height) =
            X.strip(row, {first, first + width}).topRows(height).transpose();
      }
  });
  return result;
}

Vector Cholesky::inverse_diagonal() const {
  PanelMatrix U(n_, n_, PanelMatrix::Shape::kUpper);
  Vector diagonal(U.rows());
  parallel_for(count_pieces(n_, kTile), threads_for(std::pow(n_, 3) / 3), [&](Index task, int) {
    const Range rows = piece(task, kTile, U.rows());
    invert_rows(U, rows);
    for (Index row = rows.begin; row < rows.end; row += kPanel)
      diagonal.segment<kPanel>(row) = sum_of_squares(U, row);
  });
  return diagonal.head(n_);
}
}  // namespace kernfold
