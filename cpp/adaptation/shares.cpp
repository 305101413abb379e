#include "adaptation/shares.hpp"

#include "adaptation/distances.hpp"
#include "adaptation/scores.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace kernfold {
namespace {
constexpr Index kTargetRows = 2000, kSteps = 30;

struct Classes {
  Classes(const Rows& source, IndicesView labels, Index n_classes) {
    const Matrix Y = indicators(labels, n_classes);
    shares = Y.colwise().mean();
    means = source.transposed_times(Y) * (shares * Y.rows()).cwiseInverse().asDiagonal();
  }

  // The variance within classes is taken to be the same in each.
  Moments moments(VectorView new_shares) const {
    const Vector mean = means.lazyProduct(new_shares);
    const Vector gained = means.cwiseAbs2().lazyProduct(new_shares - shares) - mean.cwiseAbs2();
    return {mean, (1 + gained.array()).max(0.01).sqrt()};
  }

  Vector shares;
  Matrix means;  // (D, classes)
};

// Mixtures of `directions` along which the source's classes differ, and have unit covariance.
Matrix whitened(const Rows& source, IndicesView labels, const Classes& classes,
                MatrixView directions) {
  const Matrix centres = product_tn(classes.means, directions);
  Matrix R = source.times(directions);
  for (Index j = 0; j < R.cols(); ++j) check_interrupt(), R.col(j) -= centres(labels, j);
  const auto [values, vectors] =
      symmetric_eigen(Rows::of_columns(R).row_gram() / R.rows(), R.cols());
  const Index rank = (values.array() > std::max(1e-9 * values[0], 1e-20)).count();
  if (rank == 0) return Matrix(directions.rows(), 0);
  Matrix W = vectors.leftCols(rank) * values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal();
  if (const Index spanned = centres.rows() - 1; rank > spanned) {
    const Matrix apart = product(centres, W);
    W = product(W, symmetric_eigen(product_tn(apart, apart), spanned).vectors);
  }
  return product(directions, W);
}

// How well the source's classes account for the target, once it is restandardised for some shares.
// Squared lengths are for each whitened direction, so 1 is the variance within a class.
struct Fit {
  Vector shares;      // As found in the target.
  double residual;    // The mean squared distance of a row from its class's centre.
  double separation;  // The variance of the centres.
  double misfit;      // The mean squared distance between a class's two centres, one a domain.
  double confidence;  // The mean probability of a row's best class.
};

Fit assess(const Rows& target, const Classes& classes, const Matrix& W, const Vector& shares) {
  const auto [mean, deviation] = classes.moments(shares);
  const Matrix centres = product_tn(W, classes.means);
  Matrix points = target.times(deviation.asDiagonal() * W).transpose();
  points.colwise() += product_tn(W, mean).col(0);
  const Matrix squares = squared_distances(points, centres);
  Matrix P = (-squares / 2).rowwise() + (shares.array() + 1e-9).log().matrix().transpose();
  softmax(P);
  const Vector found = P.colwise().mean();
  const Matrix own =
      product(points, P) * (found.array() * P.rows() + 1e-9).inverse().matrix().asDiagonal();
  const Vector middle = centres.lazyProduct(found);
  return {found, P.cwiseProduct(squares).sum() / P.rows() / W.cols(),
          (centres.colwise() - middle).colwise().squaredNorm().dot(found) / W.cols(),
          (own - centres).colwise().squaredNorm().dot(found) / W.cols(),
          P.rowwise().maxCoeff().mean()};
}
}  // namespace

Moments reweighted_moments(const Rows& source, IndicesView labels, VectorView shares) {
  return Classes(source, labels, shares.size()).moments(shares);
}

// Expectation-maximisation. Under any other shift the classes seem to draw together, and it runs
// away towards a single class. So its answer stands only if the target then shows distinct
// classes, as tight as the source's and in the same places.
std::optional<Vector> changed_shares(const Rows& source, IndicesView labels, Index n_classes,
                                     const Rows& target, MatrixView directions) {
  const Classes classes(source, labels, n_classes);
  const Matrix W = whitened(source, labels, classes, directions);
  if (W.cols() == 0) return std::nullopt;
  const Rows sample = sample_rows(target, kTargetRows);
  const Fit before = assess(sample, classes, W, classes.shares);
  Fit fit = before;
  for (Index step = 0; step < kSteps; ++step) {
    // A run that will succeed is soon sure of most rows.
    if (fit.confidence < std::min(0.7 + 0.05 * step, 0.85) || fit.separation < 0.4)
      return std::nullopt;
    const Vector shares = fit.shares;
    fit = assess(sample, classes, W, shares);
    if ((fit.shares - shares).lpNorm<1>() < 2e-3) break;
  }
  const bool changed = (fit.shares - classes.shares).lpNorm<1>() > 0.25;
  // Directions fitted to few rows make the source's classes look tighter than any new rows will be.
  const double unfitted =
      1 - 1.0 * (std::min(directions.cols(), source.cols()) + n_classes) / source.rows();
  const double allowance = std::pow(std::max(unfitted, 0.75), -2);
  const bool tight = fit.residual < std::min(1.55 * allowance, 0.87 * before.residual);
  const bool distinct = fit.separation > 0.55 && fit.confidence > 0.93;
  if (changed && tight && distinct && fit.misfit < 0.06 * fit.separation) return fit.shares;
  return std::nullopt;
}
}  // namespace kernfold
