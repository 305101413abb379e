#pragma once
#include "gp/gaussian.hpp"

namespace kernfold {
// log p(Y | K) for a K (n, n) that the caller computed, of which it reads the lower triangle.
// Unless dK is null, sets it so that sum(dK o D) is the derivative along any symmetric D.
// Empty if K is not numerically positive definite.
std::optional<double> matrix_density(MatrixView K, RowMatrixView Y, Matrix* dK);
}  // namespace kernfold
