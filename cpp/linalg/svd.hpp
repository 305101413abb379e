// Singular vectors of tall matrices, at the speed of the matrix product.
#pragma once
#include "linalg/types.hpp"

namespace kernfold {
struct Svd {
  Vector values;  // Largest first.
  Matrix V;       // (d, d) right singular vectors.
  Matrix AV;      // (n, d) left singular vectors, each times its value.
};

// The SVD of A (n, d), whose squares must not overflow. Every value is accurate to a few times
// epsilon |A|, small ones included. Costs O(n d^2).
Svd svd(MatrixView A);

// An orthonormal basis for the columns of A, as wide as A's numerical rank.
Matrix orthonormal_basis(MatrixView A);

// Makes the columns of Q orthonormal in their order, given that those before `first` already are.
// A column in the span of the earlier ones is replaced by an arbitrary new direction.
void orthonormalize(Eigen::Ref<Matrix> Q, Index first);

// Removes from W its part in the span of the orthonormal Q, and returns that part's coefficients.
Matrix project_out(MatrixView Q, Eigen::Ref<Matrix> W);
}  // namespace kernfold
