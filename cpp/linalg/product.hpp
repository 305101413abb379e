// Products of ordinary matrices, split across threads. A C-ordered array is the transpose of a
// column-major one, so these three cover every layout without a copy.
#pragma once
#include "linalg/types.hpp"

namespace kernfold {
Matrix product(MatrixView A, MatrixView B);     // A B
Matrix product_tn(MatrixView A, MatrixView B);  // A' B
Matrix product_nt(MatrixView A, MatrixView B);  // A B'
}  // namespace kernfold
