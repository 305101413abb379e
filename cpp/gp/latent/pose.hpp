// Style-based inverse kinematics (Grochow et al. 2004): how unlikely a pose is.
#pragma once
#include "gp/posterior.hpp"
#include "linalg/constrained.hpp"

namespace kernfold {
// A model of poses. Its prediction m(x) stands for the pose offset + scales m(x), in `features`.
struct Style {
  std::shared_ptr<const Posterior> posterior;
  std::vector<Index> features;
  Vector scales, offset;
  double share;  // Of the blend; positive.
};

// For a point that holds a pose z and then a latent x for each style, the sum over the styles of
//
//   share / 2 ((z - pose(x))' C^-1 (z - pose(x)) + caution variance(x)).
//
// The published loss scales C by the model's variance at x. An unfamiliar pose then lowers it by
// moving x to where the model knows nothing. Here the variance is a penalty, and stands in for the
// prior on x too.
class PoseLoss {
 public:
  PoseLoss(std::vector<Style> styles, MatrixView C, double caution);

  Index count_features() const { return precision_.rows(); }
  Expansion operator()(const Vector& point) const;  // With the Gauss-Newton Hessian.

 private:
  std::vector<Style> styles_;
  Matrix precision_;
  double caution_;
  Index size_;
};

// A constraint on rows in the data's units. The columns with a positive scale are those of the
// pose, (row - mean) / scale, and the others stay at their means.
struct RowConstraint {
  std::function<Vector(const Vector& row)> miss;
  std::function<RowMatrix(const Vector& row)> jacobian;  // (miss, columns)
  Vector mean, scales;
};

// The point of least loss, near `start`, whose pose meets the constraint.
ConstrainedSolution solve_pose(const PoseLoss& loss, const RowConstraint& constraint,
                               const Vector& start);
}  // namespace kernfold
