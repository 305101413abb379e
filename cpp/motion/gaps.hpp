#pragma once
#include <cstdint>

#include "linalg/types.hpp"

namespace kernfold {
using FrameNumbers = Eigen::Matrix<std::int64_t, Eigen::Dynamic, 1>;

// A row and a number for every `step`-th frame from the first to the last, with NaNs in the rows
// that `frames` skips. The frames increase in multiples of `step`.
std::pair<RowMatrix, FrameNumbers> spread_frames(RowMatrixView values,
                                                 Eigen::Ref<const FrameNumbers> frames, Index step);
}  // namespace kernfold
