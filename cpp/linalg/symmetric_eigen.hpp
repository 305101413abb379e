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
Vector largest_eigenvalues(MatrixView A, Index k);
inline double largest_eigenvalue(MatrixView A) { return largest_eigenvalues(A, 1)[0]; }

// Entries in [-1, 1] that look random and are the same on every machine: starts for iterations.
Matrix arbitrary_matrix(Index rows, Index cols, Index seed);
}  // namespace kernfold
