// From a motion's channels to rows that a model can learn, and back.
#pragma once
#include <array>
#include <vector>

#include "motion/kinematics.hpp"

namespace kernfold {
// A rotation has many Euler angles: each may gain whole turns, and a bone with three may swap
// (a, b, c) for (a + 180, 180 - b, c + 180). Capture software moves between them freely. Features
// are the angles that make no jumps and lie as near a reference pose as they can, and the root's
// steps in place of its travel. NaN marks a lost value. Threads may share it.
class FeatureMap {
 public:
  // `travel` and `kept` list channels. Features are the kept ones, and the rest stay at
  // `reference`.
  FeatureMap(const Kinematics& skeleton, std::vector<Index> travel, std::vector<Index> kept,
             Vector reference);

  // Features (frames, kept) of one motion (frames, channels). `spans` (frames - 1) holds the time
  // from each frame to the next, in steps. The last frame repeats the step before it.
  RowMatrix describe(RowMatrixView motion, VectorView spans) const;

  // The inverse, with the travel from `start`. Empty spans are all 1, and a lost step then loses
  // the travel after it; with spans it counts as no step.
  RowMatrix restore(RowMatrixView rows, VectorView spans, VectorView start) const;

 private:
  using Triple = std::array<Index, 3>;

  void unswap(RowMatrix& motion, Triple channels) const;
  void unwrap(RowMatrix& motion) const;

  std::vector<Index> travel_, kept_;
  std::vector<Triple> triples_;
  Eigen::ArrayXd reference_, turn_;  // A turn is 360 for an angle, and 0 for other channels.
};
}  // namespace kernfold
