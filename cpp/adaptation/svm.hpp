#pragma once
#include "linalg/types.hpp"

namespace kernfold {
struct SvmSolution {
  double bias;
  bool converged;  // False if the work ran out first.
};

// Solves the dual of a support vector machine with hinge loss and a bias, on one thread: maximises
// y'v - v'K v / 2 subject to sum(v) = 0 and 0 <= y v <= costs. The scores are K v + bias.
// `signs` (y) are +1 or -1, and both occur. Starts from the feasible `v`, for which `fitted` is K
// v, and stops once no margin is wrong by more than `tolerance`.
SvmSolution solve_svm(const Matrix& K, VectorView signs, VectorView costs, VectorView fitted,
                      double tolerance, Eigen::Ref<Vector> v);
}  // namespace kernfold
