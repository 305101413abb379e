#pragma once
#include <vector>

#include "linalg/types.hpp"

namespace kernfold {
// Orders `rows` of X so that each `size` in turn lie close together, with the most central of them
// first. Only the last such neighbourhood may be smaller. Costs O(n d log n).
void order_by_neighbourhood(RowMatrixView X, Index size, std::vector<Index>& rows);
}  // namespace kernfold
