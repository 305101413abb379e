#include "gp/posterior.hpp"

#include <cmath>

#include "gp/exact_likelihood.hpp"
#include "linalg/pages.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
// Zeros the columns of K that stand for padding.
void clear_padding(PanelMatrix& K, Index n) {
  for (Index row = 0; row < K.rows(); row += kPanel) K.strip(row, {n, K.cols()}).setZero();
}

// The symmetric matrix (n, n) whose lower tiles `fill` writes, with no second copy of it.
template <class Fill>
Matrix from_lower_tiles(Index n, double flops, Fill fill) {
  Matrix dense = large(n, n);
  std::vector<PanelMatrix> tiles(threads_for(flops));
  parallel_for(count_lower_tiles(n), tiles.size(), [&](Index index, int thread) {
    const Tile tile = lower_tile(index, n);
    PanelMatrix& C = tiles[thread];
    C.resize(tile.rows.size(), tile.cols.size());
    C.place_at(tile.rows.begin, tile.cols.begin);
    fill(tile, C);
    for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel) {
      const Index height = std::min(kPanel, n - row);
      const Range left{tile.cols.begin, std::min(tile.cols.end, row)};
      const auto strip = C.strip(row, left).topRows(height);
      dense.block(row, left.begin, height, left.size()) = strip;
      dense.block(left.begin, row, left.size(), height) = strip.transpose();
      if (!tile.lower_only) continue;
      for (Index j = row; j < row + height; ++j)
        for (Index i = j; i < row + height; ++i) dense(i, j) = dense(j, i) = C(i, j);
    }
  });
  return dense;
}

// One panel of a matrix times a vector, in four sums so that none waits for the one before.
PanelColumn times(const ConstStrip& A, const double* x) {
  static_assert(kPanel % 4 == 0);
  PanelColumn sums[4] = {PanelColumn::Zero(), PanelColumn::Zero(), PanelColumn::Zero(),
                         PanelColumn::Zero()};
  for (Index j = 0; j < A.cols(); j += 4)
    for (Index i = 0; i < 4; ++i) sums[i] += A.col(j + i) * x[j + i];
  return sums[0] + sums[1] + sums[2] + sums[3];
}
}  // namespace

std::shared_ptr<Cholesky> factor_covariance(const Covariance& covariance, RowMatrixView X,
                                            const Vector& extra_noise) {
  require(X.size() > 0 && (extra_noise.size() == 0 || extra_noise.size() == X.rows()),
          "There must be inputs, and one noise variance for each or none.");
  covariance.check_dimensions(X.cols());
  const Points points(X);
  const double n = X.rows();
  auto factor = std::make_shared<Cholesky>(X.rows());
  if (!factor->factor(CovarianceFill{covariance, points, extra_noise},
                      threads_for(n * n * (n + Covariance::flops_per_entry(X.cols())) / 3)))
    throw NumericalError("The covariance matrix is not positive definite.");
  return factor;
}

Matrix signal_covariance(const Covariance& covariance, RowMatrixView X) {
  require(X.size() > 0, "There must be at least one point.");
  covariance.check_dimensions(X.cols());
  const Points points(X), others(X);  // As two objects, they share no noise.
  const Index n = X.rows();
  return from_lower_tiles(
      n, n * n * Covariance::flops_per_entry(X.cols()) / 2,
      [&](Tile tile, PanelMatrix& C) { covariance.fill(points, others, tile, C); });
}

Posterior::Posterior(Covariance covariance, RowMatrixView inputs,
                     std::shared_ptr<const Cholesky> factor, MatrixView weights,
                     MatrixView uncertainty)
    : covariance_(std::move(covariance)),
      factor_(std::move(factor)),
      output_width_(weights.cols()),
      weights_(weights),
      transposed_weights_(weights.transpose()),
      uncertainty_(uncertainty) {
  require(factor_ && inputs.size() > 0 && weights.size() > 0 && factor_->size() == inputs.rows() &&
              weights.rows() == inputs.rows(),
          "The factor and the weights must have one row for each input.");
  require(uncertainty.size() == 0 ||
              (uncertainty.rows() == inputs.rows() && uncertainty.cols() == inputs.rows()),
          "The uncertainty must have a row and a column for each input.");
  covariance_.check_dimensions(inputs.cols());
  inputs_.assign(inputs);
}

const Posterior::Prediction& Posterior::Batch::predict(RowMatrixView X, bool with_variance,
                                                       double* rows) {
  const Posterior& p = posterior_;
  X_.assign(X);
  K_.resize(X_.n, p.inputs_.n);
  p.covariance_.fill(X_, p.inputs_, whole(K_), K_);
  clear_padding(K_, p.inputs_.n);
  // The product's lanes go to the outputs where there are enough, as the mean is stored by rows.
  const Index d = p.output_width_;
  if (!rows) prediction_.mean.resize(X_.n, d);
  Eigen::Map<RowMatrix> mean(rows ? rows : prediction_.mean.data(), X_.n, d);
  if (d >= kPanel) {
    outputs_.resize(kPanel, X_.n);
    for (Index first = 0; first < d; first += kPanel) {
      const Index width = std::min(kPanel, d - first);
      outputs_.place_at(first, 0), outputs_.set_zero();
      add_product(outputs_, {{first, first + width}, {0, X_.n}}, p.transposed_weights_, K_,
                  {0, p.inputs_.n});
      const auto strip = outputs_.strip(first, {0, X_.n}).transpose();
      if (width == kPanel)
        mean.middleCols<kPanel>(first) = strip;
      else
        mean.rightCols(width) = strip.leftCols(width);
    }
    outputs_.place_at(0, 0);
  } else {
    outputs_.resize(X_.n, d), outputs_.set_zero();
    add_product(outputs_, trimmed(whole(outputs_), X_.n, d), K_, p.transposed_weights_,
                {0, p.inputs_.n});
    mean = outputs_.to_dense(X_.n, d);
  }
  if (!with_variance) return prediction_;

  p.factor_->whiten_rows(K_, {0, X_.n});
  if (p.uncertain()) {
    whitened_ = K_;
    subtract_product(K_, whole(K_), whitened_, p.uncertainty_, {0, p.inputs_.n});
  }
  Vector explained(K_.rows());
  for (Index row = 0; row < K_.rows(); row += kPanel) {
    const ConstStrip left = whitened().strip(row, K_.stored(row));
    const ConstStrip right = shrunk().strip(row, K_.stored(row));
    PanelColumn sum = PanelColumn::Zero();
    for (Index j = 0; j < left.cols(); ++j) sum += left.col(j) * right.col(j);
    explained.segment<kPanel>(row) = sum;
  }
  prediction_.variance = (p.covariance_.diagonal(X_) - explained.head(X_.n)).cwiseMax(0);
  return prediction_;
}

RowMatrix Posterior::Batch::pull_back(const RowMatrix& d_mean, const Vector& d_variance) {
  const Posterior& p = posterior_;
  // K becomes the derivative by k(X, inputs): d_mean weights' - 2 diag(d_variance) k K^-1.
  p.factor_->unwhiten_rows(K_, {0, K_.rows()});
  Eigen::ArrayXd factors = Eigen::ArrayXd::Zero(K_.rows());
  factors.head(X_.n) = -2 * d_variance;
  for (Index row = 0; row < K_.rows(); row += kPanel)
    K_.strip(row, K_.stored(row)).colwise() *= factors.segment<kPanel>(row);
  outputs_.resize(X_.n, p.output_width_), outputs_.set_zero();
  outputs_.assign(d_mean);
  add_product(K_, whole(K_), outputs_, p.weights_, {0, p.output_width_});

  Vector unused = Vector::Zero(p.covariance_.count_parameters());
  Matrix dX = Matrix::Zero(K_.rows(), p.input_width());
  p.covariance_.add_gradient(X_, p.inputs_, whole(K_), K_, {unused.data(), &dX, nullptr});
  p.covariance_.add_diagonal_gradient(X_, d_variance, {unused.data(), &dX, &dX});
  return dX.topRows(X_.n);
}

template <class Visit>
void Posterior::for_each_batch(RowMatrixView X, bool with_variance, RowMatrix& mean,
                               Visit visit) const {
  if (X.rows() == 0) return;
  const double n = inputs_.n;
  const int threads =
      threads_for(X.rows() * n *
                  (with_variance * n + 2 * output_width_ + Covariance::flops_per_entry(X.cols())));
  const Index step = Cholesky::rows_per_task(X.rows(), threads);
  std::vector<Batch> batches(threads, Batch(*this));
  parallel_for(count_pieces(X.rows(), step), threads, [&](Index task, int thread) {
    const Range rows = piece(task, step, X.rows());
    Batch& batch = batches[thread];
    visit(rows,
          batch.predict(X.middleRows(rows.begin, rows.size()), with_variance, &mean(rows.begin, 0)),
          batch);
  });
}

// A batch gives each point a vector lane, and would leave most empty. Here the inputs get the
// lanes.
Posterior::Prediction Posterior::predict_few(RowMatrixView X, bool with_variance) const {
  const Points points(X);
  const Index n = inputs_.n, m = X.rows();
  PanelMatrix panels(n, m);
  covariance_.fill(inputs_, points, {{0, panels.rows()}, {0, m}}, panels);
  Matrix K = Matrix::Zero(panels.rows(), m);
  K.topRows(n) = panels.to_dense(n, m);

  Prediction result{RowMatrix(m, output_width_), Vector()};
  for (Index i = 0; i < m; ++i)
    for (Index first = 0; first < output_width_; first += kPanel) {
      const Index width = std::min(kPanel, output_width_ - first);
      result.mean.row(i).segment(first, width) =
          times(transposed_weights_.strip(first, {0, K.rows()}), &K(0, i)).head(width).transpose();
    }
  if (!with_variance) return result;

  const PanelMatrix& L = factor_->lower();
  for (Index row = 0; row < n; row += kPanel) {
    const ConstStrip diagonal = L.strip(row, {row, row + kPanel});
    for (Index i = 0; i < m; ++i) {
      PanelColumn rest =
          K.col(i).segment<kPanel>(row).array() - times(L.strip(row, {0, row}), &K(0, i));
      for (Index j = 0; j < std::min(kPanel, n - row); ++j) {
        K(row + j, i) = rest[j] / diagonal(j, j);
        rest -= diagonal.col(j) * K(row + j, i);
      }
    }
  }
  result.variance = covariance_.diagonal(points) - K.colwise().squaredNorm().transpose();
  for (Index row = 0; row < uncertainty_.rows(); row += kPanel)
    for (Index i = 0; i < m; ++i)
      result.variance[i] += (K.col(i).segment<kPanel>(row).array() *
                             times(uncertainty_.strip(row, {0, K.rows()}), &K(0, i)))
                                .sum();
  result.variance = result.variance.cwiseMax(0);
  return result;
}

Posterior::Prediction Posterior::predict(RowMatrixView X, bool with_variance) const {
  require(X.cols() == input_width(), "The points must be as wide as the inputs.");
  if (0 < X.rows() && X.rows() <= kPanel / 4) return predict_few(X, with_variance);
  Prediction all{large<RowMatrix>(X.rows(), output_width_), Vector(with_variance ? X.rows() : 0)};
  for_each_batch(X, with_variance, all.mean, [&](Range rows, const Prediction& part, const Batch&) {
    if (with_variance) all.variance.segment(rows.begin, rows.size()) = part.variance;
  });
  return all;
}

std::pair<RowMatrix, Matrix> Posterior::joint(RowMatrixView X) const {
  require(X.rows() > 0 && X.cols() == input_width(), "There must be points as wide as the inputs.");
  const Index m = X.rows();
  PanelMatrix V(m, inputs_.n), U(uncertain() ? m : 0, inputs_.n);
  RowMatrix mean(m, output_width_);
  for_each_batch(X, true, mean, [&](Range rows, const Prediction&, const Batch& batch) {
    for (Index row = rows.begin; row < rows.end; row += kPanel) {
      const Range all = V.stored(row);
      V.strip(row, all) = batch.whitened().strip(row - rows.begin, all);
      if (uncertain()) U.strip(row, all) = batch.shrunk().strip(row - rows.begin, all);
    }
  });
  const Points points(X);
  const auto fill = [&](Tile tile, PanelMatrix& C) {
    covariance_.fill(points, points, tile, C);
    subtract_product(C, tile, uncertain() ? U : V, V, {0, inputs_.n});
  };
  return {std::move(mean), from_lower_tiles(m, 1.0 * m * m * (inputs_.n + 100), fill)};
}
}  // namespace kernfold
