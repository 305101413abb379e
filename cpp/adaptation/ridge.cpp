#include "adaptation/ridge.hpp"

#include "adaptation/mmd.hpp"
#include "adaptation/scores.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
constexpr double kJitter = 1e-3;  // Keeps the penalty definite when anchors repeat.
constexpr Index kCalibrationRows = 300, kPoints = 96, kFeatureRows = 3072;

// Calls visit(range, values) with the kernel's values (anchors, points) for runs of the points.
template <class Visit>
void compare(const MatrixView& Z, const MatrixView& anchors, bool linear, Visit visit) {
  const Index m = anchors.cols(), n = Z.cols();
  const Vector lengths = anchors.colwise().squaredNorm();
  const int threads = threads_for(2.0 * n * m * (Z.rows() + 40));
  parallel_for(count_pieces(n, kPoints), threads, [&](Index task, int) {
    const Range range = piece(task, kPoints, n);
    Matrix values = product_tn(anchors, Z.middleCols(range.begin, range.size()));
    for (Index j = 0; !linear && j < range.size(); ++j) {
      double* column = values.col(j).data();
      const double *others = lengths.data(), own = Z.col(range.begin + j).squaredNorm();
#pragma omp simd
      for (Index i = 0; i < m; ++i)
        column[i] = 1 + decay_minus_one(others[i] + own - 2 * column[i]);
    }
    visit(range, values);
  });
}
}  // namespace

Matrix towards_sphere(MatrixView Z, double radius, double softness) {
  Matrix U = Z * (1 / radius);
  for (auto u : U.colwise()) u *= std::sqrt((1 + softness) / (u.squaredNorm() + softness));
  return U;
}

Matrix anchor_features(MatrixView Z, MatrixView anchors) {
  const Index m = anchors.cols();
  Matrix features(m + 1, Z.cols());
  compare(Z, anchors, false, [&](Range range, const Matrix& values) {
    features.block(0, range.begin, m, range.size()) = values;
    features.row(m).segment(range.begin, range.size()).setOnes();
  });
  return features;
}

Matrix anchor_scores(MatrixView Z, MatrixView anchors, MatrixView weights, bool linear) {
  const Index m = anchors.cols();
  Matrix scores(Z.cols(), weights.cols());
  compare(Z, anchors, linear, [&](Range range, const Matrix& values) {
    scores.middleRows(range.begin, range.size()) =
        Rows::of_columns(values).times(weights.topRows(m)).rowwise() + weights.row(m);
  });
  return scores;
}

Matrix anchor_kernel(MatrixView anchors, bool linear) {
  Matrix K(anchors.cols(), anchors.cols());
  compare(anchors, anchors, linear, [&](Range range, const Matrix& values) {
    K.middleCols(range.begin, range.size()) = values;
  });
  return K;
}

Matrix anchor_penalty(MatrixView anchors) {
  const Index m = anchors.cols();
  Matrix P = Matrix::Identity(m + 1, m + 1);
  P.topLeftCorner(m, m) = anchor_kernel(anchors, false);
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
    for (Index row = 0; row < rows.size(); row += kPanel) {
      const Index height = std::min(kPanel, rows.size() - row);
      result.segment(rows.begin + row, height) = sum_of_squares(whitened, row).head(height);
    }
  });
  return result;
}

Matrix fit_ridge(MatrixView Z, MatrixView anchors, IndicesView labels, Index n_classes,
                 VectorView sample_weight, const Progress& progress) {
  const Index n = Z.cols(), m = anchors.cols() + 1;
  const Matrix Y = indicators(labels, n_classes).array() - 1.0 / n_classes;
  const Matrix targets = sample_weight.asDiagonal() * Y;
  Matrix G = Matrix::Zero(m, m), moments = Matrix::Zero(m, n_classes);
  for (Index first = 0; first < n; first += kFeatureRows) {
    const Index count = std::min(kFeatureRows, n - first);
    const Matrix columns = anchor_features(Z.middleCols(first, count), anchors);
    const Rows features = Rows::of_columns(columns);
    G += features.scaled(sample_weight.segment(first, count).cwiseSqrt()).column_gram();
    moments += features.transposed_times(targets.middleRows(first, count));
    progress(1.0 * (first + count) / n);
  }
  const Cholesky cholesky = factor_ridge(G, anchor_penalty(anchors));
  const Matrix W = cholesky.solve(moments);

  // Without a row, its fitted value f would be (f - h y) / (1 - h), where h is its leverage.
  const Indices some = spread_indices(n, kCalibrationRows);
  const Matrix columns = anchor_features(Z(Eigen::seqN(0, Z.rows()), some), anchors);
  const Rows sample = Rows::of_columns(columns);
  const Vector lengths = leverages(sample, cholesky);
  Matrix left_out = sample.times(W);
  for (Index i = 0; i < some.size(); ++i) {
    const double leverage = std::min(sample_weight[some[i]] * lengths[i], 0.999);
    left_out.row(i) = (left_out.row(i) - leverage * Y.row(some[i])) / (1 - leverage);
  }
  return fit_sharpness(left_out, labels(some)) * W;
}
}  // namespace kernfold
