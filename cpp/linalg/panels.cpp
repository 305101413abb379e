#include "linalg/panels.hpp"

namespace kernfold {
namespace {
constexpr Index kDepthStep = 192;  // A panel of this length stays in the first-level cache.

// One kPanel x kPanel block: c += or -= a b', where a and b are panels of `depth` columns.
template <bool Subtract>
EIGEN_DONT_INLINE void update_block(double* c, const double* a, const double* b, Index depth) {
  using Column = Eigen::Map<PanelColumn>;
  for (Index first = 0; first < kPanel; first += kRegisterColumns) {
    PanelColumn sums[kRegisterColumns];
#pragma GCC unroll 8
    for (Index j = 0; j < kRegisterColumns; ++j) sums[j].setZero();
#pragma GCC unroll 2
    for (Index k = 0; k < depth; ++k) {
      const PanelColumn column = Eigen::Map<const PanelColumn>(a + k * kPanel);
#pragma GCC unroll 8
      for (Index j = 0; j < kRegisterColumns; ++j) sums[j] += column * b[k * kPanel + first + j];
    }
#pragma GCC unroll 8
    for (Index j = 0; j < kRegisterColumns; ++j) {
      if constexpr (Subtract)
        Column(c + (first + j) * kPanel) -= sums[j];
      else
        Column(c + (first + j) * kPanel) += sums[j];
    }
  }
}

template <bool Subtract>
void update_tile(PanelMatrix& C, Tile tile, const PanelMatrix& A, const PanelMatrix& B,
                 Range depth) {
  depth.begin =
      std::max({depth.begin, A.stored(tile.rows.begin).begin, B.stored(tile.cols.begin).begin});
  for (Index k = depth.begin; k < depth.end; k += kDepthStep) {
    const Index stop = std::min(k + kDepthStep, depth.end);
    for (Index j = tile.cols.begin; j < tile.cols.end; j += kPanel) {
      const Index top = tile.lower_only ? std::max(j, tile.rows.begin) : tile.rows.begin;
      for (Index i = top; i < tile.rows.end; i += kPanel) {
        const Index from = std::max({k, A.stored(i).begin, B.stored(j).begin});
        const Index to = std::min({stop, A.stored(i).end, B.stored(j).end});
        if (from < to) update_block<Subtract>(C.at(i, j), A.at(i, from), B.at(j, from), to - from);
      }
    }
  }
}
}  // namespace

PanelMatrix::PanelMatrix(Index rows, Index cols, Shape shape) : shape_(shape) {
  resize(rows, cols);
}

void PanelMatrix::resize(Index rows, Index cols) {
  rows_ = padded(rows), cols_ = padded(cols);
  if (count() > data_.size()) data_.setZero(count());
}

Matrix PanelMatrix::to_dense(Index rows, Index cols) const {
  Matrix dense = Matrix::Zero(rows, cols);
  for (Index row = 0; row < rows; row += kPanel) {
    const Range held{stored(row).begin, std::min(stored(row).end, cols)};
    const Index height = std::min(kPanel, rows - row);
    dense.block(row, held.begin, height, held.size()) = strip(row, held).topRows(height);
  }
  return dense;
}

Index count_lower_tiles(Index n) {
  const Index side = count_pieces(n, kTile);
  return side * (side + 1) / 2;
}

Tile lower_tile(Index index, Index n) {
  Index col = 0;
  for (Index height = count_pieces(n, kTile); index >= height; --height, ++col) index -= height;
  return {piece(col + index, kTile, padded(n)), piece(col, kTile, padded(n)), index == 0};
}

void add_product(PanelMatrix& C, Tile tile, const PanelMatrix& A, const PanelMatrix& B,
                 Range depth) {
  update_tile<false>(C, tile, A, B, depth);
}

void subtract_product(PanelMatrix& C, Tile tile, const PanelMatrix& A, const PanelMatrix& B,
                      Range depth) {
  update_tile<true>(C, tile, A, B, depth);
}
}  // namespace kernfold
