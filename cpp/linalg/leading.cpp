#include "linalg/leading.hpp"

#include <limits>

#include "linalg/lanczos.hpp"
#include "linalg/parallel.hpp"
#include "linalg/svd.hpp"

namespace kernfold {
namespace {
// The Gram matrix costs `side` operations an entry at the full rate, and each Lanczos product four
// at a lower one: much lower once the data outgrow the cache.
bool gram_is_cheaper(const Rows& X, Index k) {
  const Index side = std::min(X.rows(), X.cols());
  const double ratio = X.stored_size() > 4e6 ? 8 : 3;
  return !X.is_sparse() && side <= ratio * expected_products(k);
}

// The k largest eigenvalues of X'X, with vectors that are not yet of unit length.
Eigenpairs leading_squares(const Rows& X, Index k, double tolerance, double noise) {
  const bool gram = gram_is_cheaper(X, k);
  if (X.cols() <= (gram || X.is_sparse() ? 1 : 4) * X.rows()) {
    if (gram) return leading_eigenvectors(X.column_gram(), k, tolerance);
    const Rows::Visit unchanged = [](Range, Eigen::Ref<Matrix>, Index) {};
    const auto apply = [&](MatrixView V) { return X.there_and_back(V, unchanged); };
    return lanczos(apply, X.cols(), k, tolerance, noise);
  }
  const auto apply = [&](MatrixView U) { return X.times(X.transposed_times(U)); };
  const Eigenpairs left = gram ? leading_eigenvectors(X.row_gram(), k, tolerance)
                               : lanczos(apply, X.rows(), k, tolerance, noise);
  return {left.values, X.transposed_times(left.vectors)};
}
}  // namespace

Eigenpairs leading_eigenvectors(MatrixView A, Index k, double tolerance) {
  const Rows rows = Rows::of_columns(A);
  const Index products = tolerance > 1e-6 ? 2 * k : expected_products(k);
  Eigenpairs pairs = A.rows() <= 2 * products ? symmetric_eigen(A, k)
                                              : lanczos([&](MatrixView V) { return rows.times(V); },
                                                        A.rows(), k, tolerance);
  fix_signs(pairs.vectors);
  return pairs;
}

// Squaring the data loses the axes far weaker than the first. So accept the strong ones, remove
// them from the data, and repeat. Most data need one round.
Subspace principal_subspace(const Rows& X, Index k, double tolerance) {
  k = std::min({k, X.rows() - 1, X.cols()});
  if (k < 1) return {Vector(), Matrix(X.cols(), 0)};
  const double rounding =
      4 * std::numeric_limits<double>::epsilon() * std::sqrt(X.squared_norms().sum());
  const double negligible = std::pow(std::max(X.rows(), X.cols()) * rounding, 2);
  Rows rest = X.centred();
  Vector squares(k);
  Matrix basis(X.cols(), k);
  Index found = 0;
  while (found < k) {
    const auto [values, vectors] = leading_squares(rest, k - found, tolerance, 4 * rounding);
    const Index strong = (values.array() > 1e-6 * values[0]).count();
    const Index count = std::min(strong, (values.array() > negligible).count());
    if (count == 0) break;
    squares.segment(found, count) = values.head(count);
    auto axes = basis.middleCols(found, count);
    axes = vectors.leftCols(count).colwise().normalized();
    // Axes that came through X X' are orthogonal only to the accuracy of its eigenvectors.
    orthonormalize(basis.leftCols(found + count),
                   found > 0 ? found : (values.array() > values[0] / 100).count());
    found += count;
    if (found < k) rest = rest.minus(rest.times(axes), axes);
  }
  basis.conservativeResize(X.cols(), found);
  fix_signs(basis);
  return {squares.head(found).cwiseSqrt(), std::move(basis)};
}

std::vector<Subspace> principal_subspaces(const std::vector<Rows>& sets, Index k,
                                          double tolerance) {
  double largest = 0;
  for (const Rows& X : sets) largest = std::max(largest, X.stored_size());
  // A large set keeps all the threads busy by itself. A small one has too much serial work.
  const int threads = largest > 8e6 ? 1 : threads_for(100 * largest * k);
  std::vector<Subspace> subspaces(sets.size());
  parallel_for(sets.size(), threads,
               [&](Index i, int) { subspaces[i] = principal_subspace(sets[i], k, tolerance); });
  return subspaces;
}

Vector fix_signs(Matrix& V) {
  Vector signs(V.cols());
  for (Index j = 0; j < V.cols(); ++j) {
    // Entries that tie to within rounding must not decide by their last bits.
    const double large = (1 - 1e-8) * V.col(j).cwiseAbs().maxCoeff();
    Index i = 0;
    while (std::abs(V(i, j)) < large) ++i;
    V.col(j) *= signs[j] = V(i, j) < 0 ? -1 : 1;
  }
  return signs;
}
}  // namespace kernfold
