// Models with inducing points visit their rows a block at a time, one row to each vector lane.
#pragma once
#include "linalg/panels.hpp"

namespace kernfold {
constexpr Index kRegisters = 6;  // Enough independent sums to hide the latency of each.
constexpr Index kBlock = kRegisters * kLanes;
static_assert(kBlock % kPanel == 0);

using BlockColumn = Eigen::Array<double, kBlock, 1>;
using BlockArray = Eigen::Array<double, kBlock, Eigen::Dynamic>;

// Up to kBlock rows of a matrix, padded with copies of the last so that the padding stays finite.
inline void load_block(RowMatrixView from, Range rows, BlockArray& to) {
  to.resize(kBlock, from.cols());
  for (Index i = 0; i < kBlock; ++i) to.row(i) = from.row(std::min(rows.begin + i, rows.end - 1));
}

// Copies as many columns as `to` has from a matrix of kBlock rows.
inline void unpack(const PanelMatrix& from, BlockArray& to) {
  for (Index row = 0; row < kBlock; row += kPanel)
    to.middleRows<kPanel>(row) = from.strip(row, {0, to.cols()});
}

inline Tile lower_half(const PanelMatrix& A) { return {{0, A.rows()}, {0, A.cols()}, true}; }

// C += A B' and C = A B', on one thread.
inline void add_product(PanelMatrix& C, const PanelMatrix& A, const PanelMatrix& B) {
  add_product(C, whole(C), A, B, {0, A.cols()});
}
inline void set_product(PanelMatrix& C, const PanelMatrix& A, const PanelMatrix& B) {
  C.set_zero();
  add_product(C, A, B);
}

// The symmetric n x n matrix whose lower triangle A holds.
inline Matrix from_lower(const PanelMatrix& A, Index n) {
  return A.to_dense(n, n).selfadjointView<Eigen::Lower>();
}
}  // namespace kernfold
