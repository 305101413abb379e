#pragma once
#include "linalg/types.hpp"

namespace kernfold {
// Up to `count` axes (d, k) along which a kernel regression of `values` (n, t) on the rows of
// Y (n, d) changes, steepest first. Each round measures distances by the mean outer product of the
// last regression's gradients. None come back if the regression is flat. Costs O(n^3 + n^2 d t).
Matrix steepest_directions(const Matrix& Y, const Matrix& values, Index count, Index rounds);
}  // namespace kernfold
