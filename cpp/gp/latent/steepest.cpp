#include "gp/latent/steepest.hpp"

#include "linalg/cholesky.hpp"
#include "linalg/leading.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
constexpr double kSharpness = 3, kRidge = 0.1;  // The first is over the rows' total variance.

// In proportion to the regression's gradients at the rows of Z: a column for each row and target.
Matrix gradients(const Matrix& Z, const Matrix& values) {
  const Index n = Z.rows();
  const Vector squares = Z.rowwise().squaredNorm();
  const double variance = (Z.rowwise() - Z.colwise().mean().eval()).squaredNorm() / n;
  Matrix K = -2 * product_nt(Z, Z);
  K = (K.colwise() + squares).rowwise() + squares.transpose();
  K = (K.array().max(0) * (-kSharpness / 2 / (variance + 1e-300))).exp();
  Cholesky factor(n);
  if (!factor.factor(Matrix(K + kRidge * Matrix::Identity(n, n))))
    throw NumericalError("The rows are not finite.");
  const Matrix weights = factor.solve(values);
  Matrix slopes(Z.cols(), values.size());
  for (Index t = 0; t < values.cols(); ++t) {
    const Matrix pulls = weights.col(t).asDiagonal() * K;
    slopes.middleCols(t * n, n) =
        product_tn(Z, pulls) - Z.transpose() * pulls.colwise().sum().eval().asDiagonal();
  }
  return slopes;
}
}  // namespace

Matrix steepest_directions(const Matrix& Y, const Matrix& values, Index count, Index rounds) {
  require(Y.size() > 0 && values.size() > 0 && values.rows() == Y.rows() && count > 0,
          "There must be rows, each with its values.");
  Matrix axes(Y.cols(), 0), Z = Y;
  Vector lengths = Vector::Ones(Y.cols());  // Z is Y times the axes, each at its length.
  for (Index round = 0; round < rounds; ++round) {
    const Matrix slopes = lengths.asDiagonal() * gradients(Z, values);
    Matrix both(slopes.rows(), 2 * slopes.cols());  // So that centring leaves them as they are.
    both << slopes, -slopes;
    both /= both.cwiseAbs().maxCoeff() + 1e-300;
    const auto scatter = std::make_shared<Scatter>(Rows::of_columns(both));
    const Index most = std::min({count, both.rows(), both.cols()});
    const auto [sizes, basis] = Scatter::axes({scatter}, most, kFullAccuracy, unwatched).front();
    if (sizes.size() == 0) break;
    axes = round == 0 ? basis : product(axes, basis);
    lengths = sizes / sizes[0];
    Z = product(Y, axes) * lengths.asDiagonal();
  }
  fix_signs(axes);
  return axes;
}
}  // namespace kernfold
