#pragma once
#include <Eigen/Core>
#include <algorithm>
#include <stdexcept>

namespace kernfold {
using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using VectorView = Eigen::Ref<const Vector>;
using MatrixView = Eigen::Ref<const Matrix>;
using RowMatrixView = Eigen::Ref<const RowMatrix>;  // NumPy's default order.

// The numbers in one vector register.
#if defined(EIGEN_VECTORIZE_AVX512)
constexpr Index kLanes = 8;
#elif defined(EIGEN_VECTORIZE_AVX)
constexpr Index kLanes = 4;
#else
constexpr Index kLanes = 2;
#endif

// The indices from `begin` up to, and not including, `end`.
struct Range {
  Index begin, end;
  Index size() const { return end - begin; }
};

// The number of pieces of length `step` that cover `n` indices, and the i-th of them.
constexpr Index count_pieces(Index n, Index step) { return (n + step - 1) / step; }
inline Range piece(Index i, Index step, Index n) { return {i * step, std::min(n, (i + 1) * step)}; }

// Reaches Python as a ValueError.
inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

// Reaches Python as a numpy.linalg.LinAlgError.
struct NumericalError : std::runtime_error {
  using std::runtime_error::runtime_error;
};
}  // namespace kernfold
