#include "gp/laplace.hpp"

#include <cmath>
#include <utility>

#include "gp/exact_likelihood.hpp"
#include "gp/posterior.hpp"
#include "linalg/exponential.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
constexpr Index kMostNewtonSteps = 100, kMostHalvings = 40;

// A v, with zeros in the padding. v may leave out the padding.
Vector times(const PanelMatrix& A, const Vector& v) {
  Vector result(A.rows());
  for (Index row = 0; row < A.rows(); row += kPanel) {
    const ConstStrip strip = A.strip(row, {0, v.size()});
    PanelColumn sum = PanelColumn::Zero(), other = sum;  // Two, so that neither waits on itself.
    for (Index j = 0; j + 1 < v.size(); j += 2)
      sum += strip.col(j) * v[j], other += strip.col(j + 1) * v[j + 1];
    if (v.size() % 2) sum += strip.col(v.size() - 1) * v[v.size() - 1];
    result.segment<kPanel>(row) = sum + other;
  }
  return result;
}

// H^-1 b, where b has zeros in its padding. Cholesky::solve() would pay for kPanel such vectors.
Vector solve(const Cholesky& H, Vector b) {
  const PanelMatrix& L = H.lower();
  const auto at = [&](Index row, Index col) { return L.strip(row, {col, col + 1}).col(0); };
  const auto part = [&](Index row) { return b.segment<kPanel>(row).array(); };
  for (Index j = 0; j < H.size(); ++j) {
    const double x = b[j] / L(j, j);
    for (Index row = j - j % kPanel; row < L.rows(); row += kPanel) part(row) -= at(row, j) * x;
    b[j] = x;
  }
  for (Index j = H.size() - 1; j >= 0; --j) {
    const double x = std::exchange(b[j], 0);
    PanelColumn sum = PanelColumn::Zero();
    for (Index row = j - j % kPanel; row < L.rows(); row += kPanel) sum += at(row, j) * part(row);
    b[j] = (x - sum.sum()) / L(j, j);
  }
  return b.head(H.size());
}

// B = A', where B has that shape already.
void transpose(const PanelMatrix& A, PanelMatrix& B) {
  using Block = Eigen::Matrix<double, kPanel, kPanel>;
  for (Index i = 0; i < A.rows(); i += kPanel)
    for (Index j = 0; j < A.cols(); j += kPanel)
      Eigen::Map<Block>(B.at(j, i)) = Eigen::Map<const Block>(A.at(i, j)).transpose();
}

// Phi(rows, :) = k(X, Z)(rows, :) L^-T, with zeros in the padding.
void fill_features(const Covariance& covariance, const Points& X, const Points& Z,
                   const Cholesky& L, Range rows, PanelMatrix& Phi) {
  covariance.fill(X, Z, {rows, {0, Phi.cols()}}, Phi);
  for (Index row = rows.begin; row < rows.end; row += kPanel) {
    Phi.strip(row, {Z.n, Phi.cols()}).setZero();
    if (row + kPanel > X.n) Phi.strip(row, {0, Z.n}).bottomRows(row + kPanel - X.n).setZero();
  }
  L.whiten_rows(Phi, rows);
}
}  // namespace

LaplaceLikelihood::Worker::Worker(Index n, Index m)
    : H(m), weighted(m, n), solved(n, m), d_features(n, m) {
  slope = curvature = probability = Eigen::ArrayXd::Zero(padded(n));
}

LaplaceLikelihood::LaplaceLikelihood(Matrix targets, Covariance covariance,
                                     std::vector<Index> inducing, double tolerance)
    : targets_(std::move(targets)),
      covariance_(std::move(covariance)),
      inducing_(std::move(inducing)),
      tolerance_(tolerance),
      L_(inducing_.size()),
      features_(count_rows(), L_.size()),
      transposed_(L_.size(), count_rows()),
      modes_(Matrix::Zero(L_.size(), targets_.cols())) {
  require(modes_.size() > 0, "A classifier needs targets and inducing rows.");
  require((targets_.array() == 0 || targets_.array() == 1).all(), "Targets must be 0 or 1.");
  for (Index i : inducing_) require(0 <= i && i < count_rows(), "No such inducing row.");
}

// log p(t | Phi w) - |w|^2 / 2. Leaves the derivatives by f in the worker.
double LaplaceLikelihood::log_joint(Index column, const Vector& w, Worker& worker) const {
  const Index n = count_rows();
  const auto t = targets_.col(column).array();
  // With the padding, so that no row takes the slow, scalar functions. There f is 0.
  const Eigen::ArrayXd f = times(features_, w), odds = (-f.abs()).unaryExpr(Exponential());
  const Eigen::ArrayXd likelier = 1 / (1 + odds);
  worker.probability = 0.5 + f.sign() * (likelier - 0.5);
  worker.slope.head(n) = t - worker.probability.head(n);
  worker.curvature.head(n) = (odds * likelier.square()).head(n);
  const double at_zero = (likelier.log() - f.max(0)).sum() + (f.size() - n) * std::log(2.0);
  return (t * f.head(n)).sum() + at_zero - w.squaredNorm() / 2;
}

bool LaplaceLikelihood::factor_precision(Worker& worker) const {
  const Range all{0, transposed_.cols()};
  for (Index row = 0; row < transposed_.rows(); row += kPanel) {
    Strip weighted = worker.weighted.strip(row, all);
    const auto plain = transposed_.strip(row, all);
    for (Index i = 0; i < all.end; ++i) weighted.col(i) = plain.col(i) * worker.curvature[i];
  }
  const auto fill = [&](PanelMatrix& H, Tile tile, int) {
    for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel)
      H.strip(row, {tile.cols.begin, std::min(tile.cols.end, row + kPanel)}).setZero();
    add_product(H, tile, worker.weighted, transposed_, all);
    for (Index i = tile.rows.begin; tile.lower_only && i < tile.rows.end; ++i) H(i, i) += 1;
  };
  return worker.H.factor(fill, threads_);
}

// Newton's method, with its steps halved until they gain. Returns the column's log evidence.
std::optional<double> LaplaceLikelihood::find_mode(Index column, Worker& worker) {
  const Index m = L_.size();
  Vector w = modes_.col(column);
  double value = log_joint(column, w, worker);
  if (!(value > -std::log(2.0) * count_rows())) value = log_joint(column, w.setZero(), worker);
  for (Index iteration = 0; iteration < kMostNewtonSteps && std::isfinite(value); ++iteration) {
    check_interrupt();
    if (!factor_precision(worker)) break;
    Vector gradient = times(transposed_, worker.slope.matrix());
    gradient.head(m) -= w;
    Vector step = solve(worker.H, gradient);
    if (step.dot(gradient.head(m)) < tolerance_) {
      modes_.col(column) = w;
      return value - worker.H.log_determinant() / 2;
    }
    const double least = value - 1e-11 * std::abs(value);  // The last gains are below rounding.
    for (Index i = 0; i < kMostHalvings; ++i, step /= 2)
      if ((value = log_joint(column, w + step, worker)) >= least) break;
    w += step;
  }
  return std::nullopt;
}

// With g and omega the slope and curvature, v = diag(Phi H^-1 Phi'), h = -v o omega' / 2 and
// s = H^-1 Phi' h, the derivative by Phi is (g + h - omega o Phi s) w' + g s' - omega Phi H^-1.
// The terms in s come from the mode's moving.
void LaplaceLikelihood::add_feature_gradient(Index column, Worker& worker) const {
  const Index m = L_.size();
  const Range all{0, features_.cols()};
  Eigen::ArrayXd h = worker.curvature * (worker.probability - 0.5);
  parallel_for(count_pieces(features_.rows(), kTile), threads_, [&](Index task, int) {
    const Range rows = piece(task, kTile, features_.rows());
    for (Index row = rows.begin; row < rows.end; row += kPanel)
      worker.solved.strip(row, all) = features_.strip(row, all);
    worker.H.whiten_rows(worker.solved, rows);
    for (Index row = rows.begin; row < rows.end; row += kPanel)
      h.segment<kPanel>(row) *= sum_of_squares(worker.solved, row);
    worker.H.unwhiten_rows(worker.solved, rows);
  });
  const Vector s = solve(worker.H, times(transposed_, h.matrix()));
  const Eigen::ArrayXd by_f = worker.slope + h - worker.curvature * times(features_, s).array();
  for (Index row = 0; row < features_.rows(); row += kPanel) {
    const PanelColumn a = by_f.segment<kPanel>(row), g = worker.slope.segment<kPanel>(row),
                      omega = worker.curvature.segment<kPanel>(row);
    Strip sum = worker.d_features.strip(row, all), solved = worker.solved.strip(row, all);
    for (Index j = 0; j < m; ++j)
      sum.col(j) += a * modes_(j, column) + g * s[j] - omega * solved.col(j);
  }
}

// The value depends on Phi Phi' alone, so its derivative by k(X, Z) is D = dPhi L^-1, and that by
// k(Z, Z) is -D' Phi L^-1 / 2.
void LaplaceLikelihood::pull_back(PanelMatrix& D, RowMatrix* dX, Vector* d_theta,
                                  int threads) const {
  const Index m = L_.size(), q = X_.values.cols();
  parallel_for(count_pieces(D.rows(), kTile), threads,
               [&](Index task, int) { L_.unwhiten_rows(D, piece(task, kTile, D.rows())); });
  PanelMatrix &transposed = workers_[0]->weighted, by_Z(m, m);
  transpose(D, transposed);
  const Index step = Cholesky::rows_per_task(m, threads);
  parallel_for(count_pieces(m, step), threads, [&](Index task, int) {
    const Range rows = piece(task, step, by_Z.rows());
    subtract_product(by_Z, {rows, {0, by_Z.cols()}}, transposed, transposed_, {0, count_rows()});
    L_.unwhiten_rows(by_Z, rows);
    for (Index row = rows.begin; row < rows.end; row += kPanel) by_Z.strip(row, {0, m}) /= 2;
  });

  Vector d_log_parameters = Vector::Zero(covariance_.count_parameters());
  Matrix d_rows = Matrix::Zero(D.rows(), q), dZ = Matrix::Zero(by_Z.rows(), q);
  const auto add = [&](const Points& inputs, const PanelMatrix& W, Matrix& d_inputs) {
    parallel_for(count_pieces(W.rows(), kTile), 1, [&](Index task, int) {
      covariance_.add_gradient(inputs, Z_, {piece(task, kTile, W.rows()), {0, W.cols()}}, W,
                               {d_log_parameters.data(), &d_inputs, &dZ});
    });
  };
  add(X_, D, d_rows);
  add(Z_, by_Z, dZ);
  for (Index j = 0; j < m; ++j) d_rows.row(inducing_[j]) += dZ.row(j);
  if (dX) *dX = d_rows.topRows(count_rows());
  if (d_theta) covariance_.add_theta_gradient(d_log_parameters, d_theta->setZero(count_theta()));
}

std::optional<double> LaplaceLikelihood::evaluate(RowMatrixView X, VectorView theta, RowMatrix* dX,
                                                  Vector* d_theta) {
  require(X.rows() == count_rows(), "X must have one row for each row of the targets.");
  covariance_.check_dimensions(X.cols());
  covariance_.set_theta(theta);
  X_.assign(X);
  Z_.assign(X(inducing_, Eigen::seqN(0, X.cols())));
  const Index n = count_rows(), m = L_.size(), columns = targets_.cols();
  const double entries = static_cast<double>(n) * m;
  const int threads = threads_for(entries * m);
  if (!L_.factor(CovarianceFill{covariance_, Z_, Vector()}, threads)) return std::nullopt;
  parallel_for(
      count_pieces(n, kTile), threads_for(entries * (m + Covariance::flops_per_entry(X.cols()))),
      [&](Index task, int) {
        fill_features(covariance_, X_, Z_, L_, piece(task, kTile, features_.rows()), features_);
      });
  transpose(features_, transposed_);

  const Index groups = std::min<Index>(columns, threads_for(8 * entries * m * columns));
  threads_ = groups == 1 ? threads : 1;
  while (static_cast<Index>(workers_.size()) < groups)
    workers_.push_back(std::make_unique<Worker>(n, m));
  parallel_for(groups, groups, [&](Index group, int) {
    Worker& worker = *workers_[group];
    worker.value = 0;
    worker.d_features.set_zero();
    for (Index column = group; column < columns && std::isfinite(worker.value); column += groups) {
      worker.value += find_mode(column, worker).value_or(std::nan(""));
      if (!std::isfinite(worker.value)) return;
      if (dX || d_theta) add_feature_gradient(column, worker);
    }
  });

  PanelMatrix& sum = workers_[0]->d_features;
  double value = workers_[0]->value;
  for (Index group = 1; group < groups; ++group) {
    value += workers_[group]->value;
    for (Index row = 0; row < sum.rows(); row += kPanel)
      sum.strip(row, {0, m}) += workers_[group]->d_features.strip(row, {0, m});
  }
  if (!std::isfinite(value)) return std::nullopt;
  if (dX || d_theta) pull_back(sum, dX, d_theta, threads);
  if ((dX && !dX->allFinite()) || (d_theta && !d_theta->allFinite())) return std::nullopt;
  return value;
}

Matrix LaplaceLikelihood::precisions() {
  require(!workers_.empty(), "The likelihood has not been evaluated.");
  const Index m = L_.size();
  Matrix all(m, modes_.size());
  for (Index column = 0; column < modes_.cols(); ++column) {
    log_joint(column, modes_.col(column), *workers_[0]);
    if (!factor_precision(*workers_[0])) throw NumericalError("The last evaluation failed.");
    const Matrix factor = workers_[0]->H.lower().to_dense(m, m);
    all.middleCols(column * m, m) = product_nt(factor, factor);
  }
  return all;
}

LaplacePredictor::LaplacePredictor(Covariance covariance, RowMatrixView Z, Matrix modes,
                                   MatrixView precisions)
    : covariance_(std::move(covariance)), modes_(std::move(modes)) {
  const Index m = Z.rows();
  require(modes_.size() > 0 && modes_.rows() == m && precisions.rows() == m &&
              precisions.cols() == modes_.size(),
          "The inducing inputs, modes and precisions do not agree in shape.");
  L_ = factor_covariance(covariance_, Z, Vector());
  Z_.assign(Z);
  for (Index column = 0; column < modes_.cols(); ++column)
    if (!H_.emplace_back(std::make_shared<Cholesky>(m))
             ->factor(precisions.middleCols(column * m, m)))
      throw NumericalError("A precision matrix is not positive definite.");
}

std::pair<RowMatrix, RowMatrix> LaplacePredictor::predict(RowMatrixView X) const {
  require(X.cols() == Z_.values.cols(), "The rows must be as wide as the inducing inputs.");
  const Index m = Z_.n, columns = modes_.cols();
  RowMatrix mean(X.rows(), columns), variance(X.rows(), columns);
  const int threads = threads_for(static_cast<double>(X.rows()) * m * (m * (columns + 1) + 200));
  parallel_for(count_pieces(X.rows(), kTile), threads, [&](Index task, int) {
    const Range rows = piece(task, kTile, X.rows());
    const Points points(X.middleRows(rows.begin, rows.size()));
    PanelMatrix Phi(rows.size(), m), whitened;
    const auto squares = [&](const PanelMatrix& A) {
      Vector sums(A.rows());
      for (Index row = 0; row < A.rows(); row += kPanel)
        sums.segment<kPanel>(row) = sum_of_squares(A, row);
      return Vector(sums.head(rows.size()));
    };
    fill_features(covariance_, points, Z_, *L_, {0, Phi.rows()}, Phi);
    const Vector unexplained = (covariance_.diagonal(points) - squares(Phi)).cwiseMax(0);
    for (Index column = 0; column < columns; ++column) {
      H_[column]->whiten_rows(whitened = Phi, {0, Phi.rows()});
      mean.col(column).segment(rows.begin, rows.size()) =
          times(Phi, modes_.col(column)).head(rows.size());
      variance.col(column).segment(rows.begin, rows.size()) = unexplained + squares(whitened);
    }
  });
  return {std::move(mean), std::move(variance)};
}
}  // namespace kernfold
