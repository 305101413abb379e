#pragma once
#include "linalg/types.hpp"

namespace kernfold {
// A caller's matrix of doubles or floats where it lies, in any memory order. It is read a few rows
// at a time into the cache, so no other form of it is ever held whole.
struct Strided {
  const void* data;
  bool single;  // Whether the entries are floats.
  Index rows, cols, row_step, col_step;

  double operator()(Index i, Index j) const {
    const Index at = i * row_step + j * col_step;
    return single ? static_cast<const float*>(data)[at] : static_cast<const double*>(data)[at];
  }

  // Row i, if it is doubles side by side; otherwise null.
  const double* plain_row(Index i) const {
    return single || col_step != 1 ? nullptr : static_cast<const double*>(data) + i * row_step;
  }

  // Writes X(i, j) - origin[j] for these rows and columns to out, with the given steps.
  EIGEN_ALWAYS_INLINE void subtract(const double* origin, Range down, Range across, double* out,
                                    Index out_row_step, Index out_col_step) const {
    const auto copy = [&](const auto* __restrict in) __attribute__((always_inline)) {
      const Index height = down.size(), width = across.size();
      in += down.begin * row_step + across.begin * col_step;
      const double* __restrict from = origin + across.begin;
      double* __restrict to = out;
      if (col_step == 1 && out_col_step == 1) {
        for (Index i = 0; i < height; ++i, in += row_step, to += out_row_step)
          for (Index j = 0; j < width; ++j) to[j] = in[j] - from[j];
      } else if (row_step == 1) {
        for (Index j = 0; j < width; ++j, in += col_step, to += out_col_step)
          for (Index i = 0; i < height; ++i) to[i * out_row_step] = in[i] - from[j];
      } else {
        for (Index j = 0; j < width; ++j, in += col_step, to += out_col_step)
          for (Index i = 0; i < height; ++i) to[i * out_row_step] = in[i * row_step] - from[j];
      }
    };
    single ? copy(static_cast<const float*>(data)) : copy(static_cast<const double*>(data));
  }
};
}  // namespace kernfold
