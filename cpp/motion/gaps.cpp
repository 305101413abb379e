#include "motion/gaps.hpp"

#include <limits>

#include "linalg/parallel.hpp"

namespace kernfold {
std::pair<RowMatrix, FrameNumbers> spread_frames(RowMatrixView values,
                                                 Eigen::Ref<const FrameNumbers> frames,
                                                 Index step) {
  const Index n = frames.size();
  Index span = 0;
  require(n > 0 && n == values.rows() && step > 0 &&
              !__builtin_sub_overflow(frames[n - 1], frames[0], &span) && span >= 0,
          "There must be an increasing frame number for each row.");
  RowMatrix all(span / step + 1, values.cols());
  FrameNumbers numbers(all.rows());
  Index next = 0;
  for (Index t = 0; t < all.rows(); ++t) {
    if (t % 4096 == 4095) check_interrupt();
    numbers[t] = frames[0] + t * step;
    if (next < n && frames[next] == numbers[t])
      all.row(t) = values.row(next++);
    else
      all.row(t).setConstant(std::numeric_limits<double>::quiet_NaN());
  }
  require(next == n, "Frame numbers must increase in whole steps.");
  return {std::move(all), std::move(numbers)};
}
}  // namespace kernfold
