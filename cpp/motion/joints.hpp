#pragma once
#include "motion/kinematics.hpp"

namespace kernfold {
// The positions of some joints, as a function of a row of features. Threads may share it.
class JointMap {
 public:
  // Feature j sets the channel channels[j], or nothing if that is -1. The other channels stay at
  // `rest`. Positions are measured from the joint `origin`, unless that is -1.
  JointMap(Kinematics skeleton, Vector rest, std::vector<Index> channels, std::vector<Index> joints,
           Index origin);

  RowMatrix values(RowMatrixView rows) const;  // (rows, 3 joints)
  RowMatrix jacobian(VectorView row) const;    // (3 joints, features)

 private:
  RowMatrix poses(RowMatrixView rows) const;

  Kinematics skeleton_;
  Vector rest_;
  std::vector<Index> channels_, joints_;  // The origin, if there is one, is the last joint.
  Index count_;                           // Of the joints without it.
};
}  // namespace kernfold
