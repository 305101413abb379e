// The Acclaim skeleton format, ASF, version 1.10.
#pragma once
#include <string>
#include <string_view>

#include "motion/kinematics.hpp"

namespace kernfold {
struct AsfFile {
  std::vector<std::string> names;  // In the file's order, but with parents before their children.
  std::vector<Bone> bones;
  std::vector<double> limits;  // The least and greatest value of each channel, angles in degrees.
  Eigen::Vector3d origin = Eigen::Vector3d::Zero();
  double length_unit = 1;
  bool radians = false;
};

// The text is in lower case, and its lines end in '\n'. Vendors' own keywords are skipped.
// Throws std::invalid_argument, whose message starts with the number of the faulty line.
AsfFile parse_asf(std::string_view text);
}  // namespace kernfold
