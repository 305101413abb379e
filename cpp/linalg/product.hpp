// Products of ordinary matrices, split across threads. A C-ordered array is the transpose of a
// column-major one, so these three cover every layout without a copy.
#pragma once
#include "linalg/types.hpp"

namespace kernfold {
Matrix product(MatrixView A, MatrixView B);     // A B
Matrix product_tn(MatrixView A, MatrixView B);  // A' B
Matrix product_nt(MatrixView A, MatrixView B);  // A B'

// X diag(w) Z' and the diagonal of X diag(w) X', with a weight for each column or one for all.
RowMatrix weighted_products(RowMatrixView X, RowMatrixView Z, VectorView w);
Vector weighted_squares(RowMatrixView X, VectorView w);
}  // namespace kernfold
