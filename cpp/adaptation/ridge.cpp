#include "adaptation/ridge.hpp"

#include "adaptation/distances.hpp"
#include "adaptation/scores.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
constexpr double kJitter = 1e-3;  // Keeps the penalty definite when anchors repeat.
constexpr Index kCalibrationRows = 300;
}  // namespace

Matrix towards_sphere(MatrixView Z, double radius, double softness) {
  Matrix U = Z / radius;
  for (auto u : U.colwise()) u *= std::sqrt((1 + softness) / (u.squaredNorm() + softness));
  return U;
}

Matrix anchor_features(MatrixView Z, MatrixView anchors, bool linear) {
  const Index m = anchors.cols(), n = Z.cols();
  Matrix features(m + 1, n);
  parallel_for(count_pieces(n, 128), threads_for(2.0 * n * m * (Z.rows() + 20)), [&](Index t, int) {
    const Range range = piece(t, 128, n);
    const auto points = Z.middleCols(range.begin, range.size());
    auto out = features.block(0, range.begin, m, range.size());
    if (linear)
      out = product_tn(anchors, points);
    else
      out = (-squared_distances(anchors, points)).array().max(-100).exp();
    features.row(m).segment(range.begin, range.size()).setOnes();
  });
  return features;
}

Matrix anchor_penalty(MatrixView anchors) {
  const Index m = anchors.cols();
  Matrix P = Matrix::Identity(m + 1, m + 1);
  P.topLeftCorner(m, m) = anchor_features(anchors, anchors).topRows(m);
  P.diagonal().array() += kJitter;
  return P;
}

Cholesky factor_ridge(const Matrix& G, MatrixView P) {
  Cholesky cholesky(G.rows());
  if (!cholesky.factor(G + P))
    throw NumericalError("The ridge regression is singular; check the sample weights.");
  return cholesky;
}

Vector leverages(const Rows& features, const Cholesky& ridge) {
  const Index n = features.rows(), m = features.cols();
  Vector result(n);
  parallel_for(count_pieces(n, kTile), threads_for(1.0 * n * m * m), [&](Index task, int) {
    const Range rows = piece(task, kTile, n);
    PanelMatrix whitened(features.transposed_block(rows, {0, m}).transpose());
    ridge.whiten_rows(whitened, {0, whitened.rows()});
    result.segment(rows.begin, rows.size()) =
        whitened.to_dense(rows.size(), m).rowwise().squaredNorm();
  });
  return result;
}

Matrix fit_ridge(const Rows& features, MatrixView penalty, IndicesView labels, Index n_classes,
                 VectorView sample_weight) {
  const Matrix Y = indicators(labels, n_classes).array() - 1.0 / n_classes;
  const Cholesky cholesky =
      factor_ridge(features.scaled(sample_weight.cwiseSqrt()).column_gram(), penalty);
  const Matrix W = cholesky.solve(features.transposed_times(sample_weight.asDiagonal() * Y));

  // Without a row, its fitted value f would be (f - h y) / (1 - h), where h is its leverage.
  const Indices some = spread_indices(features.rows(), kCalibrationRows);
  const Rows sample = features.take(some);
  const Vector lengths = leverages(sample, cholesky);
  Matrix left_out = sample.times(W);
  for (Index i = 0; i < some.size(); ++i) {
    const double leverage = std::min(sample_weight[some[i]] * lengths[i], 0.999);
    left_out.row(i) = (left_out.row(i) - leverage * Y.row(some[i])) / (1 - leverage);
  }
  return fit_sharpness(left_out, labels(some)) * W;
}
}  // namespace kernfold
