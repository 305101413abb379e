#pragma once
#include "linalg/types.hpp"

namespace kernfold {
// t-SNE (van der Maaten and Hinton 2008) from squared distances (n, n), moving `start` (n, q).
// It sums over all pairs in single precision: n^2 a step is little beside an exact GP's n^3, and
// at those sizes it is faster than a tree. Deterministic, whatever the number of threads.
Matrix tsne(RowMatrixView squared_distances, RowMatrixView start, double perplexity,
            Index iterations);
}  // namespace kernfold
