#pragma once
#include <vector>

#include "linalg/rows.hpp"

namespace kernfold {
// A random walk between near neighbours, which strongly prefers those that are mutual.
class NeighbourGraph {
 public:
  // Points are columns. Neighbours are sought within runs of a few thousand consecutive points, so
  // that time is linear: sort the points along their main axis first.
  explicit NeighbourGraph(MatrixView points);

  // How much more often than by chance a step stays in its class: 1 if always, 0 at chance.
  double purity(IndicesView labels, Index n_classes) const;

  // The mean of `scores` (points, classes) over where a walk ends, if it goes on at each step with
  // probability `persistence`.
  Matrix smooth(MatrixView scores, double persistence) const;

 private:
  struct Edge {
    Index to;
    double probability;
  };
  std::vector<std::vector<Edge>> edges_;
};
}  // namespace kernfold
