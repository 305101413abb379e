#pragma once
#include "linalg/types.hpp"

namespace kernfold {
struct Eigenpairs {
  Vector values;   // Largest first.
  Matrix vectors;  // Orthonormal columns.
};

// The k largest eigenvalues of the symmetric A (n, n), with their vectors; 1 <= k <= n.
// Reads the lower triangle. Costs O(n^3): for large n, see leading.hpp.
Eigenpairs symmetric_eigen(MatrixView A, Index k);
double largest_eigenvalue(MatrixView A);

// Entries in [-1, 1] that look random and are the same on every machine: starts for iterations.
Matrix arbitrary_matrix(Index rows, Index cols, Index seed);
}  // namespace kernfold
