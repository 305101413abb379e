// Means of the Gaussian kernel k = exp(-precision distance^2), for several precisions at once.
// All are means of k - 1, which keeps its digits however wide the kernel is. The maximum mean
// discrepancy is the same for k - 1 as for k. Memory is linear in the rows.
#pragma once
#include <optional>

#include "linalg/rows.hpp"

namespace kernfold {
// exp(-x) - 1 for x >= 0, to a few units in the last place. It vectorises, as std::expm1 does not.
inline double decay_minus_one(double x) {
  const double y = (x < 40 ? x : 40) * (-1.0 / 256);
  double e = 1.0 / 39916800;
#pragma GCC unroll 10
  for (const double factorial : {3628800., 362880., 40320., 5040., 720., 120., 24., 6., 2., 1.})
    e = e * y + 1 / factorial;
  e *= y;
#pragma GCC unroll 8
  for (int doubling = 0; doubling < 8; ++doubling) e *= e + 2;
  return e;
}

// For each row of Y (down) and each precision (across), the mean over the rows of X.
Matrix kernel_means(const Rows& X, const Rows& Y, VectorView precisions, const Progress& progress);

// For each precision, the mean over all ordered pairs of X's rows, each with itself included.
Vector kernel_means(const Rows& X, VectorView precisions);

// The squared distance between the mean embeddings of X's first rows and of the rest (Gretton et
// al., 2012). With no precision, it is the inverse of the median squared distance.
double squared_mmd(const Rows& X, Index n_first, std::optional<double> precision,
                   const Progress& progress);
}  // namespace kernfold
