#include "linalg/svd.hpp"

#include <limits>
#include <optional>

#include "linalg/cholesky.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"
#include "linalg/rows.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace kernfold {
namespace {
constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

// A L^-T, where A'A = L L', repeated until it is orthonormal (Fukaya et al., 2014). Empty unless
// A is so well conditioned that its full rank is beyond doubt.
std::optional<Matrix> cholesky_basis(MatrixView A) {
  const Index d = A.cols();
  Matrix Q, G = product_tn(A, A);
  if (G.diagonal().minCoeff() < 1e-8 * G.diagonal().maxCoeff()) return std::nullopt;
  Cholesky cholesky(d);
  PanelMatrix panels(A);
  for (int pass = 0; pass < 2; ++pass) {
    if (!cholesky.factor(G)) return std::nullopt;
    parallel_for(count_pieces(A.rows(), kTile), threads_for(1.0 * A.size() * d), [&](Index t, int) {
      const Range rows = piece(t, kTile, panels.rows());
      cholesky.whiten_rows(panels, rows);
    });
    Q = panels.to_dense(A.rows(), d);
    if (pass == 1) break;
    G = product_tn(Q, Q);
    const Matrix error = (G - Matrix::Identity(d, d)).triangularView<Eigen::Lower>();
    if (!(error.norm() < 1e-8)) return std::nullopt;
    if (error.cwiseAbs().maxCoeff() <= 8 * kEpsilon) break;
  }
  return Q;
}
}  // namespace

// The eigenvectors of A'A resolve only the singular values near the largest. So accept those, and
// repeat on what remains of A, whose Gram matrix no longer carries their rounding errors.
Svd svd(MatrixView A) {
  const Index d = A.cols();
  Svd result;
  double negligible = 0;
  for (Index done = 0; done < d;) {
    const MatrixView rest = done == 0 ? A : MatrixView(result.AV.rightCols(d - done));
    const auto [squares, rotation] = symmetric_eigen(product_tn(rest, rest), d - done);
    if (done == 0) {
      result.AV = product(rest, rotation), result.V = rotation;
      negligible = squares[0] * kEpsilon * kEpsilon;
    } else {
      result.AV.rightCols(d - done) = product(rest, rotation);
      result.V.rightCols(d - done) = product(result.V.rightCols(d - done), rotation);
    }
    done += squares[0] <= negligible ? d : (squares.array() >= squares[0] / 100).count();
  }
  result.values = result.AV.colwise().norm();
  for (Index j = 1; j < d; ++j) result.values[j] = std::min(result.values[j], result.values[j - 1]);
  return result;
}

Matrix orthonormal_basis(MatrixView A) {
  const double largest = A.cwiseAbs().maxCoeff();
  if (largest == 0) return Matrix(A.rows(), 0);
  if (largest < 1e-100 || largest > 1e100) return orthonormal_basis(A / largest);
  if (A.rows() >= A.cols() && A.rows() <= 100 * A.cols())  // Beyond that, the SVD is as quick.
    if (auto Q = cholesky_basis(A)) return std::move(*Q);
  const bool wide = A.cols() > A.rows();  // Then the transpose has the smaller Gram matrix.
  auto [values, V, Q] = wide ? svd(A.transpose()) : svd(A);
  const double noise = std::max(A.rows(), A.cols()) * kEpsilon * values[0];
  const Index rank = (values.array() > noise).count();
  if (wide) {
    orthonormalize(V.leftCols(rank), 0);
    return V.leftCols(rank);
  }
  Q.conservativeResize(Q.rows(), rank);
  for (Index j = 0; j < rank; ++j) Q.col(j) *= 1 / values[j];
  // A column's error in orthogonality grows as its singular value falls.
  orthonormalize(Q, (values.array() > values[0] / 2).count());
  return Q;
}

void orthonormalize(Eigen::Ref<Matrix> Q, Index first) {
  for (Index j = first; j < Q.cols(); ++j) {
    auto q = Q.col(j);
    double norm = q.norm();
    // One projection is enough if it leaves most of the vector. One that shrinks pass after pass
    // is rounding error within the span.
    for (Index pass = 1;; ++pass) {
      const double before = norm;
      project_out(Q.leftCols(j), q);
      norm = q.norm();
      if (norm > before / 2 && norm > 1e-140) break;
      if (pass % 3 != 0) continue;
      if (pass > 9) throw NumericalError("No orthonormal basis was found; rescale the data.");
      q = arbitrary_matrix(q.size(), 1, j + pass);
      norm = q.norm();
    }
    q *= 1 / norm;
  }
}

Matrix project_out(MatrixView Q, Eigen::Ref<Matrix> W) {
  Matrix coefficients(Q.cols(), W.cols());
  if (Q.size() * W.cols() <= 4096) {  // Setting up a sweep would take longer.
    for (Index j = 0; j < W.cols(); ++j)
      for (Index i = 0; i < Q.cols(); ++i) coefficients(i, j) = Q.col(i).dot(W.col(j));
    for (Index j = 0; j < W.cols(); ++j)
      for (Index i = 0; i < Q.cols(); ++i) W.col(j) -= coefficients(i, j) * Q.col(i);
    return coefficients;
  }
  const Rows basis = Rows::of_columns(Q);
  W -= basis.there_and_back(W, [&](Range range, Eigen::Ref<Matrix> block, Index) {
    coefficients.middleRows(range.begin, range.size()) = block;
  });
  return coefficients;
}
}  // namespace kernfold
