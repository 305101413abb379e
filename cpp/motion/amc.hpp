// The Acclaim motion capture format, AMC.
#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "linalg/types.hpp"

namespace kernfold {
struct AmcFile {
  std::vector<std::int64_t> frames;  // Their numbers, increasing.
  RowMatrix values;                  // (frames, channels), with the bones in the order given.
  std::optional<bool> radians;       // Empty if the file leaves that to the skeleton.
  std::optional<double> frame_rate;
};

// Bone b has widths[b] channels. The text and the names are in lower case, and lines end in '\n'.
// Throws std::invalid_argument, whose message starts with the number of the faulty line.
AmcFile parse_amc(std::string_view text, const std::vector<std::string>& bones,
                  const std::vector<Index>& widths);

// The lines of these frames, with each number in the fewest digits that read back the same.
std::string format_amc(const std::vector<std::int64_t>& frames, RowMatrixView values,
                       const std::vector<std::string>& bones, const std::vector<Index>& widths);
}  // namespace kernfold
