#include "linalg/lanczos.hpp"

#include "linalg/parallel.hpp"
#include "linalg/product.hpp"
#include "linalg/svd.hpp"

namespace kernfold {
namespace {
constexpr Index kMaxRestarts = 500;

Eigenpairs solve_directly(const SymmetricOperator& apply, Index n, Index k) {
  Matrix A = Matrix::Identity(n, n);
  for (Index j = 0; j < n; j += 16) {
    auto columns = A.middleCols(j, std::min<Index>(16, n - j));
    columns = apply(columns);
  }
  return symmetric_eigen(A, k);
}

// Makes W = A V(:, last block) orthogonal to the first m columns of V; returns V'W as it was.
Matrix orthogonalize(const Matrix& V, Index m, Matrix& W) {
  // In exact arithmetic only the last two blocks have a part in W. With those gone, one pass over
  // the whole basis is usually enough.
  const Index recent = std::min(m, 2 * W.cols());
  Matrix coefficients = Matrix::Zero(m, W.cols());
  coefficients.bottomRows(recent) = project_out(V.middleCols(m - recent, recent), W);
  coefficients += project_out(V.leftCols(m), W);
  return coefficients;
}

// Appends an orthonormal basis for W to the first m columns of V.
void extend(Matrix& V, Index m, const Matrix& W, double norm) {
  auto block = V.middleCols(m, W.cols());
  block = W;
  orthonormalize(block, 0);
  // A short remainder is mostly rounding error, which is not yet orthogonal to the basis.
  if (block.cwiseProduct(W).colwise().sum().minCoeff() <= 1e-2 * norm)
    orthonormalize(V.leftCols(m + W.cols()), m);
}

// Block Lanczos with full reorthogonalisation and thick restarts (Wu and Simon, 2000).
Eigenpairs iterate(const SymmetricOperator& apply, Index n, Index k, Index block, double tolerance,
                   double noise) {
  if (n <= expected_products(k) / 2 + 8 * block + 40) return solve_directly(apply, n, k);
  const Index capacity = std::min(n - block, 2 * expected_products(k) + 8 * block);
  Matrix V(n, capacity + block), H = Matrix::Zero(capacity, capacity);  // H = V'AV, lower half.
  V.leftCols(block) = arbitrary_matrix(n, block, 1);
  orthonormalize(V.leftCols(block), 0);
  // A check costs as much as many products, so the first waits until it is likely to succeed.
  const double digits = -std::log10(tolerance);
  Index next_check = digits < 2.5 ? 2 * k : (2.7 + digits / 7) * k + 8 * block;
  for (Index m = block, restarts = 0; restarts < kMaxRestarts; m += block) {
    check_interrupt();
    Matrix W = apply(V.middleCols(m - block, block));
    const double norm = W.colwise().norm().maxCoeff();
    H.block(m - block, 0, block, m) = orthogonalize(V, m, W).transpose();
    extend(V, m, W, norm);
    const bool full = m + block > capacity;
    if (m < next_check && !full) continue;

    const Index keep = full ? k + (m - k) / 3 : k;
    const auto [values, Y] = symmetric_eigen(H.topLeftCorner(m, m), keep);
    const Vector residuals = product(W, Y.bottomLeftCorner(block, k)).colwise().norm();
    const double largest = H.topLeftCorner(m, m).cwiseAbs().maxCoeff();
    const double floor = std::max(1e-3 * tolerance * largest, noise * std::sqrt(largest));
    const Vector allowed = (tolerance * values.head(k).cwiseAbs()).cwiseMax(floor);
    if ((residuals.array() <= allowed.array()).all())
      return {values.head(k), product(V.leftCols(m), Y.leftCols(k))};
    if (full) {
      V.leftCols(keep) = product(V.leftCols(m), Y);
      V.middleCols(keep, block) = V.middleCols(m, block).eval();
      H.setZero();
      H.diagonal().head(keep) = values;
      m = keep, ++restarts;
    }
    const bool close = (residuals.array() <= 1e4 * allowed.array()).all();
    next_check = m + m / (close ? 10 : 4);
  }
  throw NumericalError("The leading eigenvalues did not converge; ask for fewer of them.");
}
}  // namespace

// A block of b vectors finds up to b copies of a repeated eigenvalue. If it finds all b, there may
// be more, which belong before the smaller values returned: so try again with a larger block.
Eigenpairs lanczos(const SymmetricOperator& apply, Index n, Index k, double tolerance,
                   double noise) {
  for (Index block = k < 64 ? 2 : 4;; block *= 4) {
    Eigenpairs pairs = iterate(apply, n, k, block, tolerance, noise);
    const Vector& values = pairs.values;
    const double tie = 1e-9 * values.cwiseAbs().maxCoeff();
    bool doubt = false;
    for (Index j = 0; j + block < k; ++j)
      doubt |= values[j] - values[j + block - 1] <= tie && values[j] - values[k - 1] > tie;
    if (!doubt) return pairs;
  }
}
}  // namespace kernfold
