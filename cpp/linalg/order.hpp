#pragma once
#include "linalg/rows.hpp"

namespace kernfold {
// At most `count` increasing indices below n, spread evenly but in no fixed period.
Indices spread_indices(Index n, Index count);

// The indices that sort `values`, with ties in their own order. Unlike NumPy's, it can be
// interrupted.
Indices sorted_order(VectorView values);
}  // namespace kernfold
