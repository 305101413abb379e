// The changes between the data's units and a model's, each in one pass over the rows.
// `mean` and `scale` have an entry for each column of the data. The model omits those of scale 0.
#pragma once
#include <utility>

#include "linalg/types.hpp"

namespace kernfold {
// (X - mean) / scale, and the largest magnitude in it. NaNs stay, and do not count for that.
std::pair<RowMatrix, double> to_model(RowMatrixView X, VectorView mean, VectorView scale);

// mean + Y scale. A single column of Y stands for all the model's.
RowMatrix to_data(RowMatrixView Y, VectorView mean, VectorView scale);

// (X - mean) W' for a few rows of W. A row's result is the same whatever rows come with it, and
// is not finite if one of its entries is not.
RowMatrix project(RowMatrixView X, VectorView mean, RowMatrixView W);
}  // namespace kernfold
