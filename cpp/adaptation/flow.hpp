// The geodesic Phi(t), 0 <= t <= 1, from one subspace to another (Gong et al., 2012).
// The formulas divide by nothing small, so they hold at zero angles and where 2d > D.
#pragma once
#include "adaptation/angles.hpp"

namespace kernfold {
// L (D, 2d) with orthogonal columns, such that L L' is the integral of Phi(t) Phi(t)'.
// Column i bisects s_i and t_i; column d + i is along their difference, and 0 at a zero angle.
Matrix flow_factor(const PrincipalPairs& pairs);

// G <- L L', exactly symmetric, for the orthonormal Ps and Pt (D, d).
void flow_kernel(MatrixView Ps, MatrixView Pt, Eigen::Ref<Matrix> G);

// Phi(t) (D, d) for each of `times`, side by side.
Matrix flow_samples(const PrincipalPairs& pairs, VectorView times);
}  // namespace kernfold
