#pragma once
#include <vector>

#include "gp/covariance/covariance.hpp"

namespace kernfold {
// Chooses rows of X (n, q) as inducing points by a Cholesky factorisation with random pivots: the
// first `given` rows, then each with a chance in proportion to the variance that those before leave
// unexplained. That covers the data without chasing outliers, and passes over repeated rows.
//
// `uniforms` are random numbers in [0, 1), one for each point that may be chosen. It stops early
// once the mean unexplained variance is below `enough`. Holds n numbers for each point.
std::vector<Index> choose_inducing(const Covariance& covariance, RowMatrixView X, Index given,
                                   VectorView uniforms, double enough);
}  // namespace kernfold
