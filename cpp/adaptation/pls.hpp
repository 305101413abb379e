#pragma once
#include "linalg/rows.hpp"

namespace kernfold {
// The first k weight vectors (D, k) of partial least squares from the centred X (n, D) to the
// standardised indicators of `labels`. They are orthonormal; there are fewer if X'Y vanishes first.
// Every class below n_classes >= 2 must occur. X is deflated implicitly, so it may be sparse.
Matrix pls_weights(const Rows& X, IndicesView labels, Index n_classes, Index k,
                   const Progress& progress);
}  // namespace kernfold
