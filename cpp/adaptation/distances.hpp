// Euclidean distances between points, which are columns. They come from |a|^2 + |b|^2 - 2 a.b, so
// the points should be centred. A distance within that formula's rounding error is exactly zero.
#pragma once
#include "linalg/types.hpp"

namespace kernfold {
// Turns the dot products of two sets of points into squared distances, given the squared norms.
void products_to_distances(Eigen::Ref<Matrix> products, VectorView row_norms, VectorView col_norms);

Matrix squared_distances(MatrixView A, MatrixView B);  // (A.cols(), B.cols())
}  // namespace kernfold
