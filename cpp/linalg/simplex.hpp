#pragma once
#include "linalg/cholesky.hpp"
#include "linalg/rows.hpp"

namespace kernfold {
// The points x >= 0 whose entries in each group sum to that group's mass.
struct Simplices {
  Indices groups;  // Of each entry.
  Vector masses;   // Positive.
};

struct SimplexSolution {
  Vector x;    // Feasible, with exact zeros.
  double gap;  // x'Kx exceeds the minimum by at most this.
};

// Minimises x'Kx on one thread, by an active-set method that moves many entries at a time.
// K (n, n) is positive semidefinite with entries of order 1, and may be numerically singular.
// Only `candidates`, which must cover every group, may be nonzero; the gap counts all entries.
// `expect_dense` says that most of them will be, and affects only the time. `work` has size n.
SimplexSolution minimize_on_simplices(const Matrix& K, const Simplices& set,
                                      const std::vector<std::int64_t>& candidates,
                                      bool expect_dense, Cholesky& work);
}  // namespace kernfold
