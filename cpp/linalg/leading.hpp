// The top of a spectrum, by whichever of a direct and an iterative method is cheaper.
// Each vector's entry of largest magnitude is positive.
#pragma once
#include "linalg/rows.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace kernfold {
constexpr double kFullAccuracy = 1e-11;  // A residual, as a share of its eigenvalue.

// The k algebraically largest eigenvalues of the symmetric A (n, n), with their vectors.
// Reads both triangles; 1 <= k <= n.
Eigenpairs leading_eigenvectors(MatrixView A, Index k, double tolerance = kFullAccuracy);

struct Subspace {
  Vector singular_values;  // Largest first.
  Matrix basis;            // (D, k) right singular vectors.
};

// The k leading principal axes of X (n, D), which this centres; fewer if its rank is lower.
// Tall, wide and sparse data each take time linear in the longer side, and never form its square.
// X's squares must not overflow.
Subspace principal_subspace(const Rows& X, Index k, double tolerance = kFullAccuracy);

// The same for several sets of rows, side by side where that uses the threads better.
std::vector<Subspace> principal_subspaces(const std::vector<Rows>& sets, Index k,
                                          double tolerance = kFullAccuracy);

// Flips each column whose entry of largest magnitude is negative, and returns the signs applied.
Vector fix_signs(Matrix& V);
}  // namespace kernfold
