#include "adaptation/pls.hpp"

#include "adaptation/scores.hpp"
#include "linalg/product.hpp"
#include "linalg/svd.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace kernfold {
Matrix pls_weights(const Rows& X, IndicesView labels, Index n_classes, Index k,
                   const Progress& progress) {
  k = std::min({k, X.rows() - 1, X.cols()});
  Matrix Y = indicators(labels, n_classes);
  for (auto y : Y.colwise()) y = (y.array() - y.mean()).matrix().normalized().eval();
  const double noise = 1e-13 * std::sqrt(X.squared_norms().sum());
  Matrix W(X.cols(), k), U(X.rows(), k);
  Index found = 0;
  for (; found < k; ++found) {
    progress(1.0 * found / k);
    // Deflating X by the scores U changes X'Y just as deflating Y does.
    const Matrix covariance = X.transposed_times(Y);
    const auto [square, mix] = symmetric_eigen(product_tn(covariance, covariance), 1);
    if (square[0] <= noise * noise) break;
    W.col(found) = product(covariance, mix);
    orthonormalize(W.leftCols(found + 1), found);
    U.col(found) = X.times(W.col(found));
    orthonormalize(U.leftCols(found + 1), found);
    project_out(U.col(found), Y);
  }
  return W.leftCols(found);
}
}  // namespace kernfold
