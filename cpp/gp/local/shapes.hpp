#pragma once
#include <array>

#include "gp/local/cloud.hpp"

namespace kernfold::local {
constexpr Index kGroup = 8;  // Components conditioned together; the same on every processor.
using Lanes = Eigen::Array<double, kGroup, 1>;
using LaneArray = Eigen::Array<double, kGroup, Eigen::Dynamic>;
using Group = std::array<Index, kGroup>;

// What each component of a group says of a row, in the cloud's units.
struct Terms {
  Lanes log_determinant, distance;  // Of its scale matrix, and by it, on the seen columns.
  LaneArray mean, variance;         // Of the unseen ones, were it a Gaussian.
};

// The components' centres and scale matrices, in whatever form is cheapest to condition.
class Shapes {
 public:
  // One thread's workspace.
  class Reader {
   public:
    virtual ~Reader() = default;
    // Sets the first `moments` of the mean and the variance, which have their sizes already.
    virtual void condition(const Query& query, const Group& group, Index left_out, int moments,
                           Terms& terms) = 0;
  };

  virtual ~Shapes() = default;
  virtual std::unique_ptr<Reader> reader() const = 0;
};

// Whole d x d matrices, eliminated side by side in vector registers: d^3 / 6 for a component.
std::shared_ptr<const Shapes> narrow_shapes(std::shared_ptr<const Cloud> cloud);

// The k x k matrices of Woodbury's identity: k^2 for a complete row, and k^2 (k / 3 + u) with gaps.
std::shared_ptr<const Shapes> wide_shapes(std::shared_ptr<const Cloud> cloud);
}  // namespace kernfold::local
