#include "adaptation/ridge.hpp"

#include "adaptation/mmd.hpp"
#include "adaptation/scores.hpp"
#include "linalg/gram.hpp"
#include "linalg/order.hpp"
#include "linalg/pages.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
constexpr double kJitter = 1e-3;  // Keeps the penalty definite when anchors repeat.
constexpr Index kCalibrationRows = 300, kPoints = 96;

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

// The lower triangle of [F Y]' diag(weights) [F Y], where F holds each point's features. They are
// computed in the panels that the Gram matrix reads.
Matrix gram_with_targets(MatrixView Z, MatrixView anchors, const Matrix& Y, VectorView weights,
                         const Progress& progress) {
  const Index m = anchors.cols(), size = m + 1 + Y.cols();
  PanelMatrix doubled(size, Z.rows());
  doubled.assign(2 * anchors.transpose());
  Vector lengths = Vector::Zero(padded(size));
  lengths.head(m) = anchors.colwise().squaredNorm();
  const PanelLoad load = [&](PanelMatrix& A, Range lines, Range points) {
    const auto some = Z.middleCols(points.begin, points.size());
    const PanelMatrix B(some.transpose());
    const Vector own = some.colwise().squaredNorm();
    const Vector roots = weights.segment(points.begin, points.size()).cwiseSqrt();
    for (Index row = lines.begin; row < lines.end; row += kPanel) {
      A.strip(row, {0, B.rows()}).setZero();
      add_product(A, {{row, row + kPanel}, {0, B.rows()}}, doubled, B, {0, Z.rows()});
      double* values = A.at(row, 0);
      const double* others = &lengths[row];
      for (Index j = 0; j < points.size(); ++j, values += kPanel) {
        const double length = own[j], root = roots[j];
#pragma omp simd
        for (Index i = 0; i < kPanel; ++i)
          values[i] = root + root * decay_minus_one(others[i] + length - values[i]);
      }
      for (Index i = std::max(row, m); i < std::min(row + kPanel, size); ++i)
        for (Index j = 0; j < points.size(); ++j)
          A(i, j) = roots[j] * (i == m ? 1 : Y(points.begin + j, i - m - 1));
    }
  };
  return lower_gram(size, Z.cols(), load, progress);
}
}  // namespace

Matrix towards_sphere(MatrixView Z, double radius, double softness) {
  Matrix U = Z * (1 / radius);
  for (auto u : U.colwise()) u *= std::sqrt((1 + softness) / (u.squaredNorm() + softness));
  return U;
}

Matrix anchor_features(MatrixView Z, MatrixView anchors) {
  const Index m = anchors.cols();
  Matrix features = large(m + 1, Z.cols());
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
  Matrix K = large(anchors.cols(), anchors.cols());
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
  const Matrix G = gram_with_targets(Z, anchors, Y, sample_weight, progress);
  const Cholesky cholesky = factor_ridge(G.topLeftCorner(m, m), anchor_penalty(anchors));
  const Matrix W = cholesky.solve(G.bottomLeftCorner(n_classes, m).transpose());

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
