#pragma once
#include "gp/exact_likelihood.hpp"
#include "gp/sparse/passes.hpp"

namespace kernfold {
// The best posterior mean when columns of Y are observed in different rows.
//
// Each pattern of gaps has a linear system of its own. Its matrix is the one for all rows less
// the rows that are missing, so the cost is that of the gaps, not that of the data.
class GapSolver {
 public:
  explicit GapSolver(RowMatrixView Y);

  const Vector& shares() const { return shares_; }

  // `features` and `statistics` are from sum_statistics() with no weights. False on failure.
  bool solve(const Matrix& features, const Statistics& statistics, Matrix& mean) const;

 private:
  struct System : Pattern {
    bool lists_gaps;  // `rows` are the missing rows, because those are fewer.
  };

  std::vector<System> systems_;
  std::vector<Index> all_rows_;
  Vector shares_;
};
}  // namespace kernfold
