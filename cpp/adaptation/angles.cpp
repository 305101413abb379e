#include "adaptation/angles.hpp"

#include "linalg/leading.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"
#include "linalg/svd.hpp"

namespace kernfold {
// Cosines cannot tell small angles apart, nor sines large ones (Knyazev and Argentati, 2002). So
// the SVD of the cosines C gives the vectors above 45 degrees, and that of the sines B the rest.
PrincipalPairs principal_pairs(MatrixView Ps, MatrixView Pt, bool with_vectors, bool fine) {
  if (Ps.cols() < Pt.cols()) {
    PrincipalPairs pairs = principal_pairs(Pt, Ps, with_vectors, fine);
    pairs.S.swap(pairs.T);
    return pairs;
  }
  const Index d = Pt.cols();
  const Matrix C = product_tn(Ps, Pt);
  auto [cosines, V, U] = svd(C);
  // Far from zero, the sine follows from the cosine with no loss.
  Vector sines = (1 - cosines.array().square()).max(0).sqrt();
  if (const Index small = (cosines.array().square() > 0.5).count(); fine && small > 0) {
    Matrix B = product(Pt, V.leftCols(small)) - product(Ps, U.leftCols(small));
    B -= product(Ps, product_tn(Ps, B));
    const Svd part = svd(B);
    const Matrix rotation = part.V.rowwise().reverse();
    V.leftCols(small) = product(V.leftCols(small), rotation);
    U.leftCols(small) = product(U.leftCols(small), rotation);
    sines.head(small) = part.values.reverse();
    cosines.head(small) = U.leftCols(small).colwise().norm();
  }
  PrincipalPairs pairs{Vector(d), {}, {}};
  for (Index i = 0; i < d; ++i)
    pairs.angles[i] = std::max(std::atan2(sines[i], cosines[i]), i > 0 ? pairs.angles[i - 1] : 0);
  if (!with_vectors) return pairs;
  orthonormalize(U, 0);  // At a right angle, C v vanishes and any new direction will do.
  pairs.S = product(Ps, U);
  const Vector signs = fix_signs(pairs.S);
  pairs.T = product(Pt, V * signs.asDiagonal());
  return pairs;
}

Vector subspace_disagreement(MatrixView source, MatrixView target, MatrixView pooled) {
  const Index k = pooled.cols();
  Matrix sines(k, 2);
  const int threads = threads_for(k * k * (4.0 * k * k + 8 * pooled.rows() + 4000));
  parallel_for(2, threads, [&](Index side, int) {
    // What the first d pooled axes miss of the domain's first d lies outside all k of them, or in
    // the later ones. Its Gram matrix gives the sine itself, which stays accurate near zero.
    const MatrixView& P = side == 0 ? source : target;
    const Matrix C = product_tn(pooled, P);
    const Matrix outside = P - product(pooled, C);
    Matrix missed = product_tn(outside, outside);
    for (Index d = k; d >= 1; --d) {
      const double square = largest_eigenvalue(missed.topLeftCorner(d, d));
      sines(d - 1, side) = std::sqrt(std::clamp(square, 0.0, 1.0));
      const Vector row = C.row(d - 1).head(d - 1);
      missed.topLeftCorner(d - 1, d - 1).noalias() += row * row.transpose();
    }
  });
  return sines.rowwise().mean();
}
}  // namespace kernfold
