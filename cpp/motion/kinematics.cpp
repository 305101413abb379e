#include "motion/kinematics.hpp"

#include <Eigen/Geometry>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr Index kFramesPerTask = 128;

int axis_of(Freedom freedom) { return static_cast<int>(freedom) % 3; }

// frame <- frame R, where R turns about one coordinate axis.
void turn_about(int axis, double c, double s, Eigen::Matrix3d& frame) {
  const Eigen::Vector3d u = frame.col((axis + 1) % 3), v = frame.col((axis + 2) % 3);
  frame.col((axis + 1) % 3) = c * u + s * v;
  frame.col((axis + 2) % 3) = c * v - s * u;
}
}  // namespace

Kinematics::Kinematics(std::vector<Bone> bones, const Eigen::Vector3d& origin, double unit)
    : bones_(std::move(bones)), first_channels_{0}, origin_(origin), unit_(unit) {
  for (Index b = 0; b < count_bones(); ++b) {
    require(-1 <= bones_[b].parent && bones_[b].parent < b, "A bone must come after its parent.");
    first_channels_.push_back(first_channels_.back() + bones_[b].freedoms.size());
  }
  for (Index b = count_bones() - 1; b >= 0; --b) {  // Children first, while parents are as given.
    Bone& bone = bones_[b];
    if (bone.parent < 0) continue;
    bone.direction = bone.axes.transpose() * bone.direction;
    if (const Bone& parent = bones_[bone.parent]; parent.parent >= 0)
      bone.axes = parent.axes.transpose() * bone.axes;
  }
}

std::vector<Index> Kinematics::angles_of(Index bone) const {
  std::vector<Index> angles;
  for (Index c = first_channels_[bone]; c < first_channels_[bone + 1]; ++c)
    if (turns(bones_[bone].freedoms[c - first_channels_[bone]])) angles.push_back(c);
  return angles;
}

Kinematics::Figure::Figure(const Kinematics& skeleton)
    : placed(skeleton.count_bones()),
      axes(3, skeleton.count_channels()),
      angles(Eigen::ArrayXd::Zero(count_pieces(skeleton.count_channels(), kLanes) * kLanes)) {}

void Kinematics::place(const double* pose, Figure& figure) const {
  auto& [placed, axes, angles, cosines, sines] = figure;
  angles.head(count_channels()) =
      kDegree * Eigen::Map<const Eigen::ArrayXd>(pose, count_channels());
  cosines = angles.cos(), sines = angles.sin();
  for (Index b = 0; b < count_bones(); ++b) {
    const Bone& bone = bones_[b];
    const Index first = first_channels_[b], last = first_channels_[b + 1] - 1;
    const bool root = bone.parent < 0;
    const Eigen::Matrix3d rest = root ? bone.axes : placed[bone.parent].frame * bone.axes;
    Placement& own = placed[b];
    Eigen::Matrix3d& frame = own.frame = rest;
    own.start = root ? origin_ : placed[bone.parent].end;
    Index stretch = -1;
    for (Index c = last; c >= first; --c) {  // The last turn is the leftmost factor.
      const Freedom freedom = bone.freedoms[c - first];
      if (turns(freedom)) {
        axes.col(c) = frame.col(axis_of(freedom));
        turn_about(axis_of(freedom), cosines[c], sines[c], frame);
      } else if (shifts(freedom)) {
        axes.col(c) = rest.col(axis_of(freedom));
        own.start += pose[c] * axes.col(c);
      } else {
        stretch = c;
      }
    }
    const Eigen::Vector3d along = frame * bone.direction;
    if (stretch >= 0) axes.col(stretch) = along;
    own.end = own.start + (stretch >= 0 ? pose[stretch] : bone.length) * along;
  }
}

RowMatrix Kinematics::positions(RowMatrixView motion) const {
  require(motion.cols() == count_channels(), "A pose needs one value for each channel.");
  RowMatrix ends(motion.rows(), 3 * count_bones());
  const int threads = threads_for(1000.0 * motion.size());
  parallel_for(count_pieces(motion.rows(), kFramesPerTask), threads, [&](Index task, int) {
    Figure figure(*this);
    const Range frames = piece(task, kFramesPerTask, motion.rows());
    for (Index t = frames.begin; t < frames.end; ++t) {
      place(motion.row(t).data(), figure);
      for (Index b = 0; b < count_bones(); ++b)
        ends.row(t).segment<3>(3 * b) = unit_ * figure.placed[b].end;
    }
  });
  return ends;
}

RowMatrix Kinematics::jacobian(VectorView pose, const std::vector<Index>& joints) const {
  require(pose.size() == count_channels(), "A pose needs one value for each channel.");
  Figure figure(*this);
  place(pose.data(), figure);
  const auto& placed = figure.placed;

  RowMatrix J = RowMatrix::Zero(3 * joints.size(), count_channels());
  Index row = 0;
  for (const Index joint : joints) {
    require(0 <= joint && joint < count_bones(), "No such joint.");
    for (Index b = joint; b >= 0; b = bones_[b].parent) {
      const Eigen::Vector3d lever = kDegree * (placed[joint].end - placed[b].start);
      for (Index c = first_channels_[b]; c < first_channels_[b + 1]; ++c) {
        const Eigen::Vector3d axis = unit_ * figure.axes.col(c);
        const bool turn = turns(bones_[b].freedoms[c - first_channels_[b]]);
        J.block<3, 1>(row, c) = turn ? axis.cross(lever) : axis;
      }
    }
    row += 3;
  }
  return J;
}
}  // namespace kernfold
