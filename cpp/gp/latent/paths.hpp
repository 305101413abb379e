// Distances between rows, straight and along the data, from which a fit's starts are made.
#pragma once
#include "linalg/rows.hpp"

namespace kernfold {
// Between all the rows of Y, which should be centred. The diagonal is exactly 0.
RowMatrix all_squared_distances(RowMatrixView Y);

// The lengths (sources, n) of the shortest paths in the graph that joins each row to its k nearest,
// of which it is one. They are infinite where there is no path.
RowMatrix path_lengths(RowMatrixView squared_distances, Index k, IndicesView sources);
}  // namespace kernfold
