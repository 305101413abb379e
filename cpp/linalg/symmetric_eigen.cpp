#include "linalg/symmetric_eigen.hpp"

#include <Eigen/Eigenvalues>
#include <limits>
#include <optional>
#include <random>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
using Solver = Eigen::SelfAdjointEigenSolver<Matrix>;
constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

// T - shift I = P L U for a tridiagonal T, with no pivot of U smaller than `tiny`.
class ShiftedTridiagonal {
 public:
  ShiftedTridiagonal(const Vector& diagonal, const Vector& off, double shift, double tiny)
      : n_(diagonal.size()), U_(Matrix::Zero(3, n_)), multipliers_(n_), swapped_(n_) {
    double pivot = diagonal[0] - shift, next = off[0];
    for (Index i = 0; i < n_ - 1; ++i) {
      Eigen::Vector3d top(pivot, next, 0);
      Eigen::Vector3d bottom(off[i], diagonal[i + 1] - shift, i + 2 < n_ ? off[i + 1] : 0);
      if ((swapped_[i] = std::abs(bottom[0]) > std::abs(top[0]))) top.swap(bottom);
      if (std::abs(top[0]) < tiny) top[0] = tiny;
      U_.col(i) << 1 / top[0], top[1], top[2];
      multipliers_[i] = bottom[0] * U_(0, i);
      pivot = bottom[1] - multipliers_[i] * top[1];
      next = bottom[2] - multipliers_[i] * top[2];
    }
    U_(0, n_ - 1) = 1 / (std::abs(pivot) < tiny ? tiny : pivot);
  }

  void solve(Eigen::Ref<Vector> x) const {
    for (Index i = 0; i < n_ - 1; ++i) {
      if (swapped_[i]) std::swap(x[i], x[i + 1]);
      x[i + 1] -= multipliers_[i] * x[i];
    }
    double one_on = 0, two_on = 0;
    for (Index i = n_ - 1; i >= 0; --i) {
      x[i] = (x[i] - U_(1, i) * one_on - U_(2, i) * two_on) * U_(0, i);
      two_on = one_on, one_on = x[i];
    }
  }

 private:
  Index n_;
  Matrix U_;  // Each column holds a row of U, with the pivot inverted.
  Vector multipliers_;
  std::vector<char> swapped_;
};

// Eigenvectors of a tridiagonal matrix for known eigenvalues, in O(n) each unless they cluster.
// Empty if any fails its check, as may happen in a large cluster.
std::optional<Matrix> inverse_iteration(const Vector& diagonal, const Vector& off,
                                        const Vector& values, double norm) {
  const Index n = diagonal.size();
  Matrix Y = arbitrary_matrix(n, values.size(), 0);
  for (Index j = 0, first_near = 0; j < values.size(); ++j) {
    while (values[first_near] - values[j] > 1e-2 * norm) ++first_near;
    const ShiftedTridiagonal shifted(diagonal, off, values[j], kEpsilon * norm);
    auto y = Y.col(j);
    for (int step = 0; step < 3; ++step) {
      if (step < 2) shifted.solve(y);
      for (Index i = first_near; i < j; ++i) y -= Y.col(i).dot(y) * Y.col(i);
      y.normalize();
    }
    Vector residual = (diagonal.array() - values[j]) * y.array();
    residual.head(n - 1) += off.cwiseProduct(y.tail(n - 1));
    residual.tail(n - 1) += off.cwiseProduct(y.head(n - 1));
    if (!(residual.norm() <= 4 * n * kEpsilon * norm && y.squaredNorm() > 0.5)) return std::nullopt;
  }
  return Y;
}

void require_success(const Solver& solver) {
  if (solver.info() != Eigen::Success)
    throw NumericalError("An eigenvalue iteration did not converge; rescale the data.");
}
}  // namespace

Eigenpairs symmetric_eigen(MatrixView A, Index k) {
  Matrix scaled = A.triangularView<Eigen::Lower>();
  const double largest = scaled.cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
  if (!std::isfinite(largest)) throw NumericalError("The data's squares overflow; rescale them.");
  if (largest == 0) return {Vector::Zero(k), Matrix::Identity(A.rows(), k)};
  scaled /= largest;
  Solver solver;
  if (A.rows() > 32) {
    const Eigen::Tridiagonalization<Matrix> T(scaled);
    const Vector diagonal = T.diagonal(), off = T.subDiagonal();
    check_interrupt();
    require_success(solver.computeFromTridiagonal(diagonal, off, Eigen::EigenvaluesOnly));
    const Vector values = solver.eigenvalues().tail(k).reverse();
    const double norm = solver.eigenvalues().cwiseAbs().maxCoeff();
    if (auto Y = inverse_iteration(diagonal, off, values, norm)) {
      Y->applyOnTheLeft(T.matrixQ());
      return {largest * values, std::move(*Y)};
    }
  }
  require_success(solver.compute(scaled));
  return {largest * solver.eigenvalues().tail(k).reverse(),
          solver.eigenvectors().rightCols(k).rowwise().reverse()};
}

Matrix arbitrary_matrix(Index rows, Index cols, Index seed) {
  std::mt19937_64 engine(seed);  // The standard fixes the engine's output, but no distribution's.
  Matrix A(rows, cols);
  for (Index i = 0; i < A.size(); ++i) A(i) = static_cast<std::int64_t>(engine()) * 0x1p-63;
  return A;
}
}  // namespace kernfold
