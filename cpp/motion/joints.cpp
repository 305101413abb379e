#include "motion/joints.hpp"

namespace kernfold {
JointMap::JointMap(Kinematics skeleton, Vector rest, std::vector<Index> channels,
                   std::vector<Index> joints, Index origin)
    : skeleton_(std::move(skeleton)),
      rest_(std::move(rest)),
      channels_(std::move(channels)),
      joints_(std::move(joints)),
      count_(joints_.size()) {
  if (origin != -1) joints_.push_back(origin);
  require(rest_.size() == skeleton_.count_channels(), "A pose needs one value for each channel.");
  for (const Index c : channels_) require(-1 <= c && c < rest_.size(), "No such channel.");
  for (const Index b : joints_) require(0 <= b && b < skeleton_.count_bones(), "No such joint.");
}

RowMatrix JointMap::poses(RowMatrixView rows) const {
  require(rows.cols() == Index(channels_.size()), "A row needs one value for each feature.");
  RowMatrix poses = rest_.transpose().replicate(rows.rows(), 1);
  for (Index i = 0; i < rows.rows(); ++i)
    for (Index j = 0; j < rows.cols(); ++j)
      if (channels_[j] >= 0) poses(i, channels_[j]) = rows(i, j);
  return poses;
}

RowMatrix JointMap::values(RowMatrixView rows) const {
  const RowMatrix all = skeleton_.positions(poses(rows));
  RowMatrix ends(rows.rows(), 3 * count_);
  for (Index k = 0; k < count_; ++k) {
    ends.middleCols<3>(3 * k) = all.middleCols<3>(3 * joints_[k]);
    if (count_ < Index(joints_.size()))
      ends.middleCols<3>(3 * k) -= all.middleCols<3>(3 * joints_.back());
  }
  return ends;
}

RowMatrix JointMap::jacobian(VectorView row) const {
  RowMatrix all = skeleton_.jacobian(poses(row.transpose()).transpose(), joints_);
  if (count_ < Index(joints_.size()))
    for (Index k = 0; k < count_; ++k) all.middleRows<3>(3 * k) -= all.bottomRows<3>();
  RowMatrix J = RowMatrix::Zero(3 * count_, row.size());
  for (Index j = 0; j < row.size(); ++j)
    if (channels_[j] >= 0) J.col(j) = all.col(channels_[j]).head(J.rows());
  return J;
}
}  // namespace kernfold
