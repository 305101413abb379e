#pragma once
#include <vector>

#include "linalg/types.hpp"

namespace kernfold {
// A mixture of m Gaussians in d dimensions, each a flat patch plus noise: the covariance is
// F' F + variance I, with F (q, d). Patches are summed in groups. Threads may share it.
class PatchMixture {
 public:
  // `means` is (m, d). A row of `spans` (m, q d) is a patch's F, row by row. Group g has the
  // patches from ends[g - 1] up to ends[g].
  PatchMixture(Matrix means, Matrix spans, Vector variances, Vector log_weights,
               std::vector<Index> ends);

  // For each row and group, the log of its weighted density over the entries that are not NaN.
  // Costs O(m q d) a row, and O(m q^2 d) more where its gaps differ from the row before.
  RowMatrix log_densities(RowMatrixView Y) const;

  // For each row, the patch with the largest weighted density.
  std::vector<Index> likeliest(RowMatrixView Y) const;

 private:
  class Worker;

  template <class Visit>
  void for_each_row(RowMatrixView Y, Visit visit) const;

  Matrix means_, spans_;
  Vector variances_, log_weights_;
  std::vector<Index> ends_;
  Index q_;
};
}  // namespace kernfold
