#pragma once
#include <vector>

#include "linalg/panels.hpp"

namespace kernfold {
// A mixture of m Gaussians in d dimensions, each a flat patch plus noise: the covariance is
// F' F + variance I, with F (q, d). Densities are over a row's entries that are not NaN.
//
// Patches that lie close together share a panel, and a row passes over each panel that a bound
// shows to be lost in rounding beside its likeliest patch. So a row costs O(m d / kPanel), and
// O(q d) for each patch near it. Threads may share the mixture.
class PatchMixture {
 public:
  // `means` is (m, d). A row of `spans` (m, q d) is a patch's F, row by row. A patch's entry of
  // `groups` is negative if it is in none.
  PatchMixture(RowMatrixView means, RowMatrixView spans, VectorView variances,
               VectorView log_weights, const std::vector<Index>& groups);

  Vector log_density(RowMatrixView Y) const;

  // Each row's probability of each of `count` groups, given that it is in one.
  RowMatrix chances(RowMatrixView Y, Index count) const;

  // For each row, the patch in a group that has the largest weighted density.
  Eigen::Array<Index, Eigen::Dynamic, 1> likeliest(RowMatrixView Y) const;

 private:
  struct Run;

  // At a row of c entries and a distance r, a log weighted density is peak - c slope - rate r^2.
  struct Bells {
    Eigen::ArrayXd peak, slope, rate;
  };

  // Columns of a panel's terms, which hold all that depends on a row's gaps but not on its values.
  Index factor_at(Index a, Index b) const { return a * q_ + b; }
  Index shift_at(Index a) const { return q_ * q_ + a; }  // a = q_ is for the mean.
  Index peak_at() const { return shift_at(q_) + 1; }
  Index rate_at() const { return peak_at() + 1; }

  void enclose(Index panel, RowMatrixView means, RowMatrixView spans);
  void fill_terms(Index panel, const std::vector<Index>& seen, double* terms) const;
  void bound(Index panels, double margin, Run& run) const;
  void score(Index panel, const double* terms, const Index* rows, Run& run) const;
  template <class Visit>
  void for_each_near(RowMatrixView Y, Index panels, double margin, Visit visit) const;
  Vector add_up(RowMatrixView Y, bool by_group, RowMatrix& sums) const;

  Index d_, q_, grouped_ = 0;            // The panels of patches in no group come after that many.
  std::vector<Index> patches_, groups_;  // The patch in each lane, and the group of each panel.
  PanelMatrix shapes_;                   // (lanes, (q + 1) d): the rows of F, and then the mean.
  PanelMatrix complete_;                 // The terms for a row with no gaps.
  Eigen::ArrayXd variances_, log_weights_;

  PanelMatrix pivots_;    // (panels, d): the mean of each panel's first patch.
  Eigen::ArrayXd radii_;  // The distance from that to the farthest of its others.
  Bells above_, below_;   // Above all of a panel's patches, and below its first.
};
}  // namespace kernfold
