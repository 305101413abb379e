// Products of many long vectors with a few others.
//
// A general product first copies its operands into panels, which here would cost as much as the
// arithmetic. These read each vector where it lies, so the vectors need not even be adjacent.
#pragma once
#include "linalg/types.hpp"

namespace kernfold {
// out(i, j) = vectors[i] . B(:, j), for each of out's rows. The vectors have B.rows() entries.
void dot_each(const double* const* vectors, MatrixView B, Eigen::Ref<Matrix> out);

// out(:, j) += sum over i of C(i, j) vectors[i]. The vectors have out.rows() entries.
void add_combinations(const double* const* vectors, MatrixView C, Eigen::Ref<Matrix> out);

// A X for the symmetric A (n, n), in one pass over its lower triangle. Only this one uses threads.
Matrix symmetric_times(MatrixView A, MatrixView X);
}  // namespace kernfold
