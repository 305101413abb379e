#include "linalg/symmetric_eigen.hpp"

#include <Eigen/Eigenvalues>
#include <random>

#include "linalg/pages.hpp"
#include "linalg/tridiagonal.hpp"

namespace kernfold {
namespace {
constexpr Index kTiny = 12;  // Up to this size, Eigen's QR iteration is the quicker.

// A's lower triangle, divided by `largest`, which is its largest magnitude unless it is zero.
Matrix normalized(MatrixView A, double& largest) {
  Matrix lower = large(A.rows(), A.cols());
  lower = A.triangularView<Eigen::Lower>();
  largest = lower.cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
  if (!std::isfinite(largest)) throw NumericalError("The data's squares overflow; rescale them.");
  if (largest > 0) lower /= largest;
  return lower;
}
}  // namespace

Eigenpairs symmetric_eigen(MatrixView A, Index k) {
  double largest;
  Matrix lower = normalized(A, largest);
  if (largest == 0) return {Vector::Zero(k), Matrix::Identity(A.rows(), k)};
  if (A.rows() > kTiny) {
    const Tridiagonal T(std::move(lower));
    const Vector values = T.eigenvalues(k);
    if (auto vectors = T.eigenvectors(values)) return {largest * values, std::move(*vectors)};
    lower = normalized(A, largest);
  }
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(lower);
  if (solver.info() != Eigen::Success)
    throw NumericalError("An eigenvalue iteration did not converge; rescale the data.");
  return {largest * solver.eigenvalues().tail(k).reverse(),
          solver.eigenvectors().rightCols(k).rowwise().reverse()};
}

Vector largest_eigenvalues(MatrixView A, Index k) {
  double largest;
  Matrix lower = normalized(A, largest);
  if (largest == 0 || A.rows() == 1) return Vector::Constant(k, A(0, 0));
  return largest * Tridiagonal(std::move(lower)).eigenvalues(k);
}

Matrix arbitrary_matrix(Index rows, Index cols, Index seed) {
  std::mt19937_64 engine(seed);  // The standard fixes the engine's output, but no distribution's.
  Matrix A(rows, cols);
  for (Index i = 0; i < A.size(); ++i) A(i) = static_cast<std::int64_t>(engine()) * 0x1p-63;
  return A;
}
}  // namespace kernfold
