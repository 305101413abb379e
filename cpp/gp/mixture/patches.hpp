#pragma once
#include <vector>

#include "linalg/panels.hpp"

namespace kernfold {
// A mixture of m Gaussians in d dimensions, each a flat patch plus noise: the covariance is
// F' F + variance I, with F (q, d). Patches are summed in groups. Threads may share it.
class PatchMixture {
 public:
  // `means` is (m, d). A row of `spans` (m, q d) is a patch's F, row by row. Group g has the
  // patches from ends[g - 1] up to ends[g].
  PatchMixture(RowMatrixView means, RowMatrixView spans, Vector variances, Vector log_weights,
               std::vector<Index> ends);

  // For each row and group, the log of its weighted density over the entries that are not NaN.
  // Costs O(m q d) a row, and O(m q^2 d) more where it has gaps that the row before has not.
  RowMatrix log_densities(RowMatrixView Y) const;

  // For each row, the patch with the largest weighted density.
  std::vector<Index> likeliest(RowMatrixView Y) const;

 private:
  // Columns of the terms, which hold all that depends on a row's gaps but not on its values.
  Index factor_at(Index a, Index b) const { return a * q_ + b; }
  Index shift_at(Index a) const { return q_ * q_ + a; }  // a = q_ is for the mean.
  Index peak_at() const { return shift_at(q_) + 1; }
  Index rate_at() const { return peak_at() + 1; }

  void fill_terms(const std::vector<Index>& seen, PanelMatrix& terms) const;
  template <Index Rows>
  void score(Index panel, const PanelMatrix& terms, const double* y, const double* squares,
             double* work, double* values) const;
  template <class Visit>
  void for_each_row(RowMatrixView Y, Visit visit) const;

  Index m_, d_, q_;
  PanelMatrix shapes_;    // (m, (q + 1) d): the rows of F, and then the mean.
  PanelMatrix complete_;  // The terms for a row with no gaps.
  Vector variances_, log_weights_;
  std::vector<Index> ends_;
};
}  // namespace kernfold
