#pragma once
#include <functional>

#include "linalg/symmetric_eigen.hpp"

namespace kernfold {
using SymmetricOperator = std::function<Matrix(MatrixView)>;  // V (n, b) -> A V

// About how many products with a vector lanczos() needs for k eigenvalues of real data.
constexpr Index expected_products(Index k) { return 4 * k + 60; }

// The k largest eigenvalues of a symmetric n x n operator, with their vectors; 1 <= k <= n.
// Each residual ends below `tolerance` times its eigenvalue. Repeated eigenvalues are all found.
// Holds O(n k) numbers. Where k is a large part of n, it forms the matrix and solves directly.
// If the operator is X'X and products with X err by `noise`, residuals need only reach that level.
Eigenpairs lanczos(const SymmetricOperator& apply, Index n, Index k, double tolerance,
                   double noise = 0);
}  // namespace kernfold
