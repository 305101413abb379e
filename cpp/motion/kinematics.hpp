// Forward kinematics of an Acclaim skeleton.
#pragma once
#include <vector>

#include "linalg/types.hpp"

namespace kernfold {
// What one channel of a motion does to its bone. Angles are in degrees.
enum class Freedom { kTx, kTy, kTz, kRx, kRy, kRz, kLength };
constexpr bool shifts(Freedom freedom) { return freedom <= Freedom::kTz; }
constexpr bool turns(Freedom freedom) { return !shifts(freedom) && freedom != Freedom::kLength; }
constexpr double kDegree = EIGEN_PI / 180;

struct Bone {
  Index parent;               // An earlier bone, or -1 for the root.
  Eigen::Matrix3d axes;       // C: its columns are the bone's own axes in the rest pose.
  Eigen::Vector3d direction;  // Of unit length, in the rest pose.
  double length;
  std::vector<Freedom> freedoms;  // In the order of its channels; the first turn is applied first.
};

// With M the product of a bone's turns and t its shift, the bone starts at its parent's end plus
// G C t and is turned by G C M C', where G is the parent's turn. The root's axes place the whole
// motion instead: it stands at origin + C t and is turned by C M.
class Kinematics {
 public:
  // Every position is multiplied by `unit`.
  Kinematics(std::vector<Bone> bones, const Eigen::Vector3d& origin, double unit);

  Index count_bones() const { return static_cast<Index>(bones_.size()); }
  Index count_channels() const { return first_channels_.back(); }
  std::vector<Index> angles_of(Index bone) const;  // Its channels that turn it.

  // The end of every bone, (frames, 3 bones), for motion (frames, channels).
  RowMatrix positions(RowMatrixView motion) const;

  // The derivatives of some bones' ends by the channels of a pose: (3 joints, channels).
  RowMatrix jacobian(VectorView pose, const std::vector<Index>& joints) const;

 private:
  struct Placement {
    Eigen::Matrix3d frame;  // G C M
    Eigen::Vector3d start, end;
  };

  struct Figure {
    explicit Figure(const Kinematics& skeleton);
    std::vector<Placement> placed;
    Eigen::Matrix3Xd axes;  // The world axis that each channel turns about or moves along.
    Eigen::ArrayXd angles, cosines, sines;  // Of every channel, padded to whole registers.
  };

  void place(const double* pose, Figure& figure) const;

  std::vector<Bone> bones_;  // With axes in the parent's frame, and directions in their own.
  std::vector<Index> first_channels_;  // Of each bone, and then their total.
  Eigen::Vector3d origin_;
  double unit_;
};
}  // namespace kernfold
