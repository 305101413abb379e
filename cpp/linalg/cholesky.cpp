#include "linalg/cholesky.hpp"

#include <cmath>
#include <limits>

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

void pad_with_identity(PanelMatrix& K, Tile tile, Index n) {
  if (tile.rows.end <= n) return;
  K.strip(tile.rows.end - kPanel, tile.cols).bottomRows(tile.rows.end - n).setZero();
  for (Index i = n; i < tile.cols.end; ++i) K(i, i) = 1;
}
}  // namespace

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
    if (definite) subtract_product(L_, tile, L_, L_, {0, tile.cols.begin});
    if (tile.lower_only) {
      if (definite && !factor_diagonal_tile(tile.cols)) definite = false;
    } else {
      wait_until(pivot_row, tile.cols.end);
      if (definite) whiten_tile(L_, tile);
    }
    own_row.store(tile.cols.end, std::memory_order_release);
  });
  return definite;
}

bool Cholesky::factor(MatrixView K) {
  L_.assign(K);
  return factor([](PanelMatrix&, Tile, int) {}, threads_for(std::pow(n_, 3) / 3));
}

bool Cholesky::factor_diagonal_tile(Range range) {
  for (Index col = range.begin; col < range.end; col += kPanel) {
    const Range block{col, col + kPanel};
    subtract_product(L_, {block, block}, L_, L_, {range.begin, col});
    if (!factor_diagonal_block(col)) return false;
    finish_column(L_, {block.end, range.end}, range.begin, col);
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
  subtract_product(X, {rows, {col, col + kPanel}}, X, L_, {tile_begin, col});
  for (Index row = rows.begin; row < rows.end; row += kPanel)
    substitute(Block(X.at(row, col)), ConstBlock(L_.at(col, col)), reciprocal_.data() + col);
}

void Cholesky::whiten_tile(PanelMatrix& X, Tile tile) const {
  Range rows{tile.rows.begin, tile.rows.begin};
  for (Index col = tile.cols.begin; col < tile.cols.end; col += kPanel) {
    // The panels of an upper triangular X join in one by one.
    while (rows.end < tile.rows.end && X.stored(rows.end).begin <= col) rows.end += kPanel;
    finish_column(X, rows, tile.cols.begin, col);
  }
}

void Cholesky::whiten_rows(PanelMatrix& X, Range rows) const {
  for (Index col = X.stored(rows.begin).begin; col < L_.cols(); col += kTile) {
    check_interrupt();
    const Tile tile{rows, {col, std::min(col + kTile, L_.cols())}};
    subtract_product(X, tile, X, L_, {0, col});
    whiten_tile(X, tile);
  }
}

void Cholesky::invert_rows(PanelMatrix& U, Range rows) const {
  for (Index row = rows.begin; row < rows.end; row += kPanel) {
    U.strip(row, U.stored(row)).setZero();
    Block(U.at(row, row)).matrix().setIdentity();
  }
  whiten_rows(U, rows);
}

double Cholesky::log_determinant() const { return -2 * reciprocal_.head(n_).array().log().sum(); }

// From the last block of columns back. This reads L by columns, so it cannot be a panel product.
void Cholesky::unwhiten_rows(PanelMatrix& X, Range rows) const {
  for (Index col = L_.cols() - kPanel; col >= 0; col -= kPanel) {
    if (col % kTile == 0) check_interrupt();
    const ConstBlock diagonal(L_.at(col, col));
    for (Index row = rows.begin; row < rows.end; row += kPanel) {
      Block x(X.at(row, col));
      for (Index first = 0; first < kPanel; first += kRegisterColumns) {
        PanelColumn sums[kRegisterColumns];
        for (auto& sum : sums) sum.setZero();
        for (Index later = col + kPanel; later < L_.cols(); later += kPanel) {
          const ConstBlock solved(X.at(row, later)), L(L_.at(later, col));
          for (Index k = 0; k < kPanel; ++k) {
            const PanelColumn column = solved.col(k);
#pragma GCC unroll 8
            for (Index j = 0; j < kRegisterColumns; ++j) sums[j] += column * L(k, first + j);
          }
        }
        for (Index j = 0; j < kRegisterColumns; ++j) x.col(first + j) -= sums[j];
      }
      for (Index j = kPanel - 1; j >= 0; --j) {
        PanelColumn sum = x.col(j);
        for (Index k = j + 1; k < kPanel; ++k) sum -= x.col(k) * diagonal(k, j);
        x.col(j) = sum * reciprocal_[col + j];
      }
    }
  }
}

Matrix Cholesky::apply(MatrixView B, bool both_factors) const {
  PanelMatrix X(B.transpose());
  const int threads = threads_for(2.0 * n_ * n_ * B.cols());
  const Index step = rows_per_task(X.rows(), threads);
  parallel_for(count_pieces(X.rows(), step), threads, [&](Index task, int) {
    const Range rows = piece(task, step, X.rows());
    whiten_rows(X, rows);
    if (both_factors) unwhiten_rows(X, rows);
  });
  return X.to_dense(B.cols(), n_).transpose();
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
