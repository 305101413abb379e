// Column-by-column statistics and maps, with separate ones for each group of rows.
// They act on the stored values of dense or sparse rows. Tables are (groups, D).
#pragma once
#include "linalg/rows.hpp"

namespace kernfold {
struct ColumnStatistics {
  RowMatrix mean;
  RowMatrix deviation;  // The population's; exactly 0 for a column that is constant to rounding.
  RowMatrix minimum;
  RowMatrix ties;  // The share of rows that repeat the minimum.
};

// Every group below n_groups must have a row. Neither large offsets nor extreme units lose digits.
ColumnStatistics column_statistics(const Rows& X, IndicesView groups, Index n_groups);

bool all_finite(VectorView values);

// out <- A, from one memory order to the other.
void copy_by_rows(MatrixView A, Eigen::Ref<RowMatrix> out);

// Writes x * scale + mean for dense rows.
void restore(const Rows& X, IndicesView groups, RowMatrixView mean, RowMatrixView scale,
             Eigen::Ref<Vector> out);

// These two write the stored values into `out`, and return rows that read them from there.
// `out` may be where X itself is stored.

// (x - mean) * factor. Sparse rows stay sparse, with the means subtracted implicitly.
Rows standardize(const Rows& X, IndicesView groups, RowMatrixView mean, RowMatrixView factor,
                 Eigen::Ref<Vector> out);

// The square root of (x - floor) * factor, or 0 below the floor, with each row then scaled to unit
// length. For sparse rows no floor may be negative.
Rows take_roots(const Rows& X, IndicesView groups, RowMatrixView floor, RowMatrixView factor,
                Eigen::Ref<Vector> out);
}  // namespace kernfold
