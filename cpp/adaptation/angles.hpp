#pragma once
#include "linalg/types.hpp"

namespace kernfold {
// S'T = diag(cos(angles)), with orthonormal S in one subspace and T in the other.
struct PrincipalPairs {
  Vector angles;  // In [0, pi / 2], smallest first.
  Matrix S, T;    // (D, number of angles); empty unless asked for.
};

// The angles between the spans of the orthonormal Ps (D, p) and Pt (D, q); min(p, q) >= 1 of them.
// The absolute error is about 1e-15 at every angle. Costs O(D (p + q)^2).
// Without `fine`, that holds for the cosines only, which is quicker.
PrincipalPairs principal_pairs(MatrixView Ps, MatrixView Pt, bool with_vectors, bool fine = true);

// The subspace disagreement measure (Gong et al., 2012) for d = 1, 2, ...: the mean over source
// and target of the sine of the largest angle between its first d axes and the pooled data's.
// The three orthonormal bases have one shape.
Vector subspace_disagreement(MatrixView source, MatrixView target, MatrixView pooled);
}  // namespace kernfold
