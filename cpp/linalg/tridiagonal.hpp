// The steps of a symmetric eigenproblem. Unlike Eigen's own, they can be interrupted, and their
// cost falls with the number of eigenvalues wanted.
#pragma once
#include <optional>

#include "linalg/types.hpp"

namespace kernfold {
// A = Q T Q' with T tridiagonal, by Householder reflections.
class Tridiagonal {
 public:
  // Reads the lower triangle of A (n, n), with n >= 2 and a largest entry of about 1.
  explicit Tridiagonal(Matrix A);

  // The k largest eigenvalues, largest first, each to a few times epsilon |A|.
  Vector eigenvalues(Index k) const;

  // A's eigenvectors for those values. Empty if any fails its check, as may happen in a cluster.
  std::optional<Matrix> eigenvectors(const Vector& values) const;

 private:
  void reflect(Matrix& Y) const;  // Y <- Q Y

  Matrix reflectors_;  // Below the diagonal, each with its leading 1.
  Vector factors_, diagonal_, off_;
  double norm_;  // A bound on every eigenvalue's magnitude.
};
}  // namespace kernfold
