#include "adaptation/distances.hpp"

#include "linalg/product.hpp"

namespace kernfold {
void products_to_distances(Eigen::Ref<Matrix> products, VectorView row_norms,
                           VectorView col_norms) {
  const double* norms = row_norms.data();
  for (Index j = 0; j < products.cols(); ++j) {
    double* column = products.col(j).data();
    const double norm = col_norms[j];
#pragma omp simd
    for (Index i = 0; i < products.rows(); ++i) {
      const double sum = norms[i] + norm, square = sum - 2 * column[i];
      column[i] = square > 1e-14 * sum ? square : 0;
    }
  }
}

Matrix squared_distances(MatrixView A, MatrixView B) {
  Matrix squares = product_tn(A, B);
  products_to_distances(squares, A.colwise().squaredNorm().transpose(),
                        B.colwise().squaredNorm().transpose());
  return squares;
}
}  // namespace kernfold
