#pragma once
#include "linalg/types.hpp"

namespace kernfold {
// A process's expected squared error above the noise after training on each of `sizes` rows:
// Sollich's approximation, and the lower bound of Opper and Vivarelli. K (n, n) is its covariance
// at typical inputs, without noise, of which the lower triangle is read. Costs O(n^3).
std::pair<Vector, Vector> learning_curve(MatrixView K, double noise, VectorView sizes);
}  // namespace kernfold
