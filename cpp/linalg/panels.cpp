#include "linalg/panels.hpp"

#include "linalg/pages.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr Index kDepthStep = 192;  // A panel of this length stays in the first-level cache.

// The operands of the next depth step, which the products of this one fetch a little at a time.
// Large matrices do not fit the caches, and their panels would otherwise arrive in bursts.
constexpr Index kAheadPerStep = kPanel / 4;
class Ahead {
 public:
  void add(const PanelMatrix& M, Range rows, Range depth) {
    for (Index row = rows.begin; row < rows.end && count_ < kMost; row += kPanel)
      if (M.stored(row).begin <= depth.begin && depth.end <= M.stored(row).end)
        panels_[count_++] = M.at(row, depth.begin);
    quarter_ = depth.size() * kAheadPerStep;
  }
  const double* next(const double* otherwise) {
    const Index i = taken_++;
    return i < 4 * count_ ? panels_[i / 4] + i % 4 * quarter_ : otherwise;
  }

 private:
  static constexpr Index kMost = 2 * kTile / kPanel;
  const double* panels_[kMost];
  Index count_ = 0, taken_ = 0, quarter_ = 0;
};

// The first Rows x Columns of a block: c += or -= a b', where a and b are panels of `depth`
// columns.
template <bool Subtract, Index Rows, Index Columns>
EIGEN_DONT_INLINE void update_corner(double* c, const double* a, const double* b, Index depth,
                                     const double* ahead) {
  using Column = Eigen::Array<double, Rows, 1>;
  Column sums[Columns];
#pragma GCC unroll 8
  for (Index j = 0; j < Columns; ++j) sums[j].setZero();
#pragma GCC unroll 2
  for (Index k = 0; k < depth; ++k) {
    __builtin_prefetch(ahead + k * kAheadPerStep, 0, 2);
    const Column column = Eigen::Map<const Column>(a + k * kPanel);
#pragma GCC unroll 8
    for (Index j = 0; j < Columns; ++j) sums[j] += column * b[k * kPanel + j];
  }
#pragma GCC unroll 8
  for (Index j = 0; j < Columns; ++j) {
    if constexpr (Subtract)
      Eigen::Map<Column>(c + j * kPanel) -= sums[j];
    else
      Eigen::Map<Column>(c + j * kPanel) += sums[j];
  }
}

// At least the first `height` x `width` of one block, in as few registers as hold them.
template <bool Subtract, Index Rows = kPanel>
void update_block(double* c, const double* a, const double* b, Index depth, Index height,
                  Index width, Ahead& ahead) {
  if constexpr (Rows > kLanes)
    if (height <= Rows - kLanes)
      return update_block<Subtract, Rows - kLanes>(c, a, b, depth, height, width, ahead);
  constexpr Index kHalf = kRegisterColumns / 2;
  for (Index j = 0; j < width; j += kRegisterColumns) {
    if (width - j > kHalf)
      update_corner<Subtract, Rows, kRegisterColumns>(c + j * kPanel, a, b + j, depth,
                                                      ahead.next(a));
    else
      update_corner<Subtract, Rows, kHalf>(c + j * kPanel, a, b + j, depth, ahead.next(a));
  }
}

template <bool Subtract>
void update_tile(PanelMatrix& C, Tile tile, const PanelMatrix& A, const PanelMatrix& B,
                 Range depth) {
  depth.begin =
      std::max({depth.begin, A.stored(tile.rows.begin).begin, B.stored(tile.cols.begin).begin});
  for (Index k = depth.begin; k < depth.end; k += kDepthStep) {
    const Index stop = std::min(k + kDepthStep, depth.end);
    Ahead ahead;
    if (const Range later{stop, std::min(stop + kDepthStep, depth.end)}; later.size() > 0)
      ahead.add(A, tile.rows, later), ahead.add(B, tile.cols, later);
    for (Index j = tile.cols.begin; j < tile.cols.end; j += kPanel) {
      const Index top = tile.lower_only ? std::max(j, tile.rows.begin) : tile.rows.begin;
      for (Index i = top; i < tile.rows.end; i += kPanel) {
        const Index from = std::max({k, A.stored(i).begin, B.stored(j).begin});
        const Index to = std::min({stop, A.stored(i).end, B.stored(j).end});
        if (from >= to) continue;
        update_block<Subtract>(C.at(i, j), A.at(i, from), B.at(j, from), to - from,
                               tile.rows.end - i, std::min(kPanel, tile.cols.end - j), ahead);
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
  if (count() <= data_.size()) return;
  data_.resize(0);  // It stays empty if interrupted, as a later call would accept it half cleared.
  Vector fresh = large<Vector>(count());
  // The first touch of a gigabyte takes the system most of a second.
  constexpr Index kStep = 1 << 18;
  if (count() <= kStep)
    fresh.setZero();
  else
    parallel_for(count_pieces(count(), kStep), max_threads(), [&](Index task, int) {
      const Range part = piece(task, kStep, count());
      fresh.segment(part.begin, part.size()).setZero();
    });
  data_.swap(fresh);
}

Matrix PanelMatrix::to_dense(Index rows, Index cols) const {
  Matrix dense = large(rows, cols);
  const auto copy = [&](Range part) {
    for (Index row = 0; row < rows; row += kPanel) {
      const Range held{std::clamp(stored(row).begin, part.begin, part.end),
                       std::clamp(stored(row).end, part.begin, part.end)};
      const Index height = std::min(kPanel, rows - row);
      dense.block(row, part.begin, height, held.begin - part.begin).setZero();
      dense.block(row, held.end, height, part.end - held.end).setZero();
      if (held.size() > 0)
        dense.block(row, held.begin, height, held.size()) = strip(row, held).topRows(height);
    }
  };
  // By columns, as one panel's rows reach every page of the result.
  if (cols <= kTile)
    copy({0, cols});
  else
    parallel_for(count_pieces(cols, kTile), threads_for(20.0 * rows * cols),
                 [&](Index task, int) { copy(piece(task, kTile, cols)); });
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
