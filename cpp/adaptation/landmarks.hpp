// Source rows that, as a set, are distributed like the target (Gong, Grauman and Sha, 2013).
#pragma once
#include "linalg/rows.hpp"

namespace kernfold {
constexpr double kLandmarkThreshold = 1e-8;  // A row of greater weight is a landmark.

// Each member has an entry or column for each precision.
struct Landmarks {
  Matrix weights;  // (source rows, precisions)
  Vector gaps;     // Bounds on how far the squared MMD is above its minimum.
  Vector spreads;  // The mean squared distance of a source row from the target, in kernel space.
  // Squared MMDs: of the weighted source from the target, and between the domains before and after
  // the landmarks move to the target. The last is NaN where no source row is left.
  Vector weighted, before, after;
};

// The weights on the source that minimise its MMD from the target under each Gaussian kernel
// exp(-precision distance^2), with each class keeping its share. Equal rows of one class get equal
// weights. Points are columns, and centred.
//
// The source is dealt into `n_blocks` blocks with equal shares of each class, and each is matched
// to the target by itself. With more than one, time is linear in the source's rows, the weights
// are feasible but not optimal, and the other results are means over the blocks.
// `target` may be a sample that stands for `target_size` rows.
Landmarks select_landmarks(MatrixView source, IndicesView labels, MatrixView target,
                           double target_size, VectorView precisions, Index n_blocks,
                           const Progress& progress);
}  // namespace kernfold
