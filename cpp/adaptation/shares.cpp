#include "adaptation/shares.hpp"

#include <numeric>

#include "adaptation/distances.hpp"
#include "adaptation/scores.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"
#include "linalg/simplex.hpp"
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

// Mixtures of `directions` that have unit covariance within the source's classes.
Matrix whitened(const Rows& source, IndicesView labels, const Classes& classes,
                MatrixView directions) {
  const Matrix centres = product_tn(classes.means, directions);
  Matrix R = source.times(directions);
  for (Index j = 0; j < R.cols(); ++j) check_interrupt(), R.col(j) -= centres(labels, j);
  const auto [values, vectors] =
      symmetric_eigen(Rows::of_columns(R).row_gram() / R.rows(), R.cols());
  const Index rank = (values.array() > std::max(1e-9 * values[0], 1e-20)).count();
  return product(directions, vectors.leftCols(rank) *
                                 values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal());
}

// Those mixtures of the whitened directions along which the classes differ.
Matrix discriminants(const Classes& classes, const Matrix& W) {
  const Index spanned = classes.shares.size() - 1;
  if (W.cols() <= spanned) return W;
  const Matrix apart = product_tn(classes.means, W);
  return product(W, symmetric_eigen(product_tn(apart, apart), spanned).vectors);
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

// The shares with which the source would have the target's mean, if they account for all but
// sampling noise and the source's own shares do not. Overlapping classes only add to that noise.
std::optional<Vector> matching_shares(const Classes& classes, const Matrix& W, const Offset& offset,
                                      double noise) {
  const Index n_classes = classes.shares.size();
  const Matrix misses = (offset.unit.asDiagonal() * classes.means).colwise() - offset.apart;
  const Matrix white = product_tn(W, misses), K = product_tn(white, white) / noise;
  std::vector<std::int64_t> all(n_classes);
  std::iota(all.begin(), all.end(), 0);
  Cholesky work(n_classes);
  const Vector shares =
      minimize_on_simplices(K / std::max(K.diagonal().maxCoeff(), 1.0),
                            {Indices::Zero(n_classes), Vector::Ones(1)}, all, true, work)
          .x;
  // Each sum of squares is about chi-squared. The columns need not be independent.
  const auto squares = [&](const Vector& x) { return x.dot(K.lazyProduct(x)); };
  const double spare = std::max<Index>(W.cols() - n_classes + 1, 0), fitted = W.cols() - spare;
  const double columns = (offset.unit.array() > 0).count();
  const bool needed = squares(classes.shares) - squares(shares) > 4 * fitted + 4;
  const bool enough =
      squares(shares) < 1.3 * spare + 3 * std::sqrt(spare) + 1 &&
      misses.lazyProduct(shares).squaredNorm() / noise < 1.2 * columns + 3 * std::sqrt(columns);
  return needed && enough ? std::optional(shares) : std::nullopt;
}

// Expectation-maximisation. Under any other shift the classes seem to draw together, and it runs
// away towards a single class. So its answer stands only if the target then shows distinct classes,
// as tight as the source's and in the same places; or three or more in very nearly those places.
std::optional<Vector> clustering_shares(const Rows& target, const Classes& classes, const Matrix& W,
                                        const Fit& before, double allowance) {
  const auto misplaced = [](const Fit& fit) { return fit.misfit / fit.separation; };
  Fit fit = before;
  for (Index step = 0; step < kSteps; ++step) {
    // A run that will succeed is soon sure of most rows, or steadily finds the places.
    const bool sure = fit.confidence >= std::min(0.7 + 0.05 * step, 0.85) && fit.separation >= 0.4;
    const bool nearing = W.cols() > 1 && misplaced(fit) <= misplaced(before) / (1 + 0.1 * step);
    if (!sure && !nearing) return std::nullopt;
    const Vector shares = fit.shares;
    fit = assess(target, classes, W, shares);
    if ((fit.shares - shares).lpNorm<1>() < 2e-3) break;
  }
  const bool tight = fit.residual < std::min(1.55 * allowance, 0.87 * before.residual);
  const bool distinct = fit.separation > 0.55 && fit.confidence > 0.93 && misplaced(fit) < 0.06;
  const bool placed = W.cols() > 1 && fit.separation > 0.25 && fit.residual < 1.2 * allowance &&
                      misplaced(fit) < std::min(0.01, misplaced(before) / 5);
  return (tight && distinct) || placed ? std::optional(fit.shares) : std::nullopt;
}
}  // namespace

Moments reweighted_moments(const Rows& source, IndicesView labels, VectorView shares) {
  return Classes(source, labels, shares.size()).moments(shares);
}

std::optional<Vector> changed_shares(const Rows& source, IndicesView labels, Index n_classes,
                                     const Rows& target, MatrixView directions,
                                     const Offset& offset) {
  const Classes classes(source, labels, n_classes);
  const Matrix white = whitened(source, labels, classes, directions);
  if (white.cols() == 0) return std::nullopt;
  const Matrix W = discriminants(classes, white);
  const Rows sample = sample_rows(target, kTargetRows);
  const Fit before = assess(sample, classes, W, classes.shares);

  std::optional<Vector> shares;
  if (offset.apart.size() > 0)
    shares = matching_shares(classes, white, offset, 1.0 / source.rows() + 1.0 / target.rows());
  // Among few columns any offset looks like other shares, but it then misplaces the classes.
  if (!shares || assess(sample, classes, W, *shares).misfit >
                     before.misfit + 2.0 * n_classes / sample.rows()) {
    // Directions fitted to few rows make the source's classes look tighter than new rows will be.
    const double unfitted =
        1 - 1.0 * (std::min(directions.cols(), source.cols()) + n_classes) / source.rows();
    shares = clustering_shares(sample, classes, W, before, std::pow(std::max(unfitted, 0.75), -2));
  }
  return shares && (*shares - classes.shares).lpNorm<1>() > 0.25 ? shares : std::nullopt;
}
}  // namespace kernfold
