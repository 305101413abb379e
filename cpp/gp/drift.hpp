#pragma once
#include "linalg/panels.hpp"

namespace kernfold {
// Noise that lingers: its correlation between rows i and j is exp(-|t_i - t_j|), for fixed times.
// Both calls take tiles of the lower triangle, and skip the entries that round to nothing.
class Drift {
 public:
  Drift() = default;
  explicit Drift(VectorView times);  // Not empty, and never decreasing.

  // K(tile) += variance * correlation(tile)
  void add_to(PanelMatrix& K, Tile tile, double variance) const;

  // sum(W o correlation) over the tile. W must be zero in the padding.
  double weigh(const PanelMatrix& W, Tile tile) const;

 private:
  template <class Visit>
  void for_each_column(Tile tile, Visit visit) const;

  Eigen::ArrayXd times_;                                 // Padded with copies of the last.
  Eigen::ArrayXd decays_;                                // exp(t_j - t_j+1)
  Eigen::Array<double, kPanel, Eigen::Dynamic> blocks_;  // Those on the diagonal, side by side.
};
}  // namespace kernfold
