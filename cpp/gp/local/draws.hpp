// Rows drawn from mixtures. `shares` (c) are the components' cumulative chances, ending in 1.
// The draws depend on `seed` and `first`, the number of the first row, and not on the threads.
#pragma once
#include <cstdint>

#include "linalg/types.hpp"

namespace kernfold {
struct DrawRequest {
  Index count, first;
  std::uint64_t seed;
};

using NeighbourView =
    Eigen::Ref<const Eigen::Matrix<std::int64_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

// Student t components with `nu` degrees of freedom. That of rows(i) is centred `own_share` of the
// way to it from the mean of its first k `neighbours`. Its scale matrix is spread times their
// covariance, plus sizes(i)^2 root' root. `root` is (d, d), or (d, 1) for its diagonal.
RowMatrix draw_local(DrawRequest request, VectorView shares, RowMatrixView rows,
                     NeighbourView neighbours, Index k, VectorView sizes, RowMatrixView root,
                     double spread, double own_share, Index nu);

// Gaussian components with the covariances variances(i) I + S' S, where spans(i) is S (q, d), flat.
RowMatrix draw_patches(DrawRequest request, VectorView shares, RowMatrixView means,
                       VectorView variances, RowMatrixView spans);
}  // namespace kernfold
