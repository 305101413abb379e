#include "gp/exact_likelihood.hpp"

#include <cmath>
#include <map>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
// Indexing by a std::vector would copy it.
auto as_indices(const std::vector<Index>& indices) {
  return Eigen::Map<const Eigen::Array<Index, Eigen::Dynamic, 1>>(indices.data(), indices.size());
}
}  // namespace

std::vector<Pattern> find_patterns(RowMatrixView Y) {
  std::map<std::vector<Index>, std::vector<Index>> columns_by_rows;
  std::vector<Index> rows;
  for (Index j = 0; j < Y.cols(); ++j) {
    rows.clear();
    for (Index i = 0; i < Y.rows(); ++i)
      if (!std::isnan(Y(i, j))) rows.push_back(i);
    if (!rows.empty()) columns_by_rows[rows].push_back(j);
  }
  std::vector<Pattern> patterns;
  for (const auto& [observed, columns] : columns_by_rows) patterns.push_back({observed, columns});
  return patterns;
}

void CovarianceFill::operator()(PanelMatrix& K, Tile tile, int) const {
  covariance.fill(X, X, tile, K);
  if (!tile.lower_only) return;
  for (Index i = tile.rows.begin; i < std::min(tile.rows.end, extra_noise.size()); ++i)
    K(i, i) += extra_noise[i];
}

ExactLikelihood::ExactLikelihood(RowMatrixView Y, Covariance covariance, const Vector& extra_noise)
    : n_(Y.rows()),
      covariance_(std::move(covariance)),
      density_(n_, std::min(n_, Y.cols())),
      weights_(Vector::Ones(Y.cols())) {
  require(Y.size() > 0, "Y is empty.");
  require(extra_noise.size() == 0 || extra_noise.size() == n_,
          "There must be one noise variance for each row of Y.");
  for (const auto& [rows, columns] : find_patterns(Y))
    parts_.push_back({rows, columns, Outputs(RowMatrix(Y(rows, columns))),
                      extra_noise.size() > 0 ? Vector(extra_noise(rows)) : Vector(), Points()});
}

ExactLikelihood::ExactLikelihood(RowMatrixView Y, Covariance covariance, double weight_precision)
    : n_(Y.rows()),
      covariance_(std::move(covariance)),
      density_(n_, Y.cols()),
      weights_(Vector::Ones(Y.cols())) {
  require(Y.size() > 0, "Y is empty.");
  require(weight_precision > 0, "The weights' prior needs a positive precision.");
  for (const auto& [rows, columns] : find_patterns(Y)) {
    Outputs outputs;
    outputs.assign(RowMatrix(Y(rows, columns)));
    outputs.weight_precision = weight_precision;
    parts_.push_back({rows, columns, std::move(outputs), Vector(), Points()});
  }
}

void ExactLikelihood::add_drift(VectorView times) {
  require(times.size() == n_, "There must be one time for each row of Y.");
  for (Part& part : parts_) part.drift = Drift(times(as_indices(part.rows)));
  drifts_ = true;
}

std::optional<double> ExactLikelihood::evaluate(RowMatrixView X, RowMatrixView Y, VectorView theta,
                                                RowMatrix& dX, RowMatrix& dY, Vector& d_theta) {
  require(parts_.size() == 1 && parts_[0].Y.n == Y.rows() && !parts_[0].Y.weight_precision,
          "Only complete outputs with no weights can be replaced.");
  parts_[0].Y.assign(Y);
  const auto value = evaluate(X, theta, &dX, &d_theta);
  if (value) density_.output_gradient(parts_[0].Y, dY);
  return value;
}

std::optional<double> ExactLikelihood::evaluate(RowMatrixView X, VectorView theta, RowMatrix* dX,
                                                Vector* d_theta) {
  require(X.rows() == n_, "X must have one row for each row of Y.");
  covariance_.check_dimensions(X.cols());
  require(theta.size() == count_theta(), "theta must have the shape of kernel.theta.");
  covariance_.set_theta(theta.head(covariance_.count_theta()));
  if (drifts_) drift_variance_ = std::exp(theta[theta.size() - 1]);
  if (dX) dX->setZero(n_, X.cols());
  if (d_theta) d_theta->setZero(theta.size());

  double total = 0;
  for (Part& part : parts_) {
    const double n = part.Y.n;
    // Columns count for a quarter of their arithmetic, as threads must pass them between caches.
    const int threads =
        threads_for(n * n * (n + part.Y.columns + Covariance::flops_per_entry(X.cols())) / 2);
    // X(rows, all) would allocate a copy of the row numbers.
    part.X.assign(Matrix::NullaryExpr(part.Y.n, X.cols(),
                                      [&](Index i, Index q) { return X(part.rows[i], q); }));
    const auto fill = [&](PanelMatrix& K, Tile tile, int thread) {
      CovarianceFill{covariance_, part.X, part.extra_noise}(K, tile, thread);
      if (drifts_) part.drift.add_to(K, tile, drift_variance_);
    };
    const auto value = density_.evaluate(part.Y, std::ref(fill), threads);
    if (!value) return std::nullopt;
    total += *value;
    if (part.Y.weight_precision)
      for (Index j = 0; j < part.Y.columns; ++j) weights_[part.columns[j]] = density_.weight(j);
    if (dX || d_theta) add_gradients(part, threads, dX, d_theta);
  }
  if ((dX && !dX->allFinite()) || (d_theta && !d_theta->allFinite())) return std::nullopt;
  return total;
}

void ExactLikelihood::add_gradients(const Part& part, int threads, RowMatrix* dX, Vector* d_theta) {
  // Up to a few hundred rows, the sums are then the same on any number of threads.
  const Index groups = std::min<Index>(16 * threads, count_lower_tiles(part.Y.n));
  if (static_cast<Index>(sums_.size()) < groups) sums_.resize(groups);
  for (Index group = 0; group < groups; ++group) {
    // The spare entries keep two threads' sums off one cache line.
    sums_[group].d_log_parameters.setZero(covariance_.count_parameters() + 8);
    sums_[group].d_drift = 0;
    if (dX) sums_[group].dX.setZero(padded(n_), dX->cols());
  }

  const auto visit = [&](const PanelMatrix& W, Tile tile, Index group) {
    Matrix* inputs = dX ? &sums_[group].dX : nullptr;
    covariance_.add_gradient(part.X, part.X, tile, W,
                             {sums_[group].d_log_parameters.data(), inputs, inputs});
    if (drifts_) sums_[group].d_drift += part.drift.weigh(W, tile);
  };
  density_.visit_derivative(part.Y, groups, threads, std::ref(visit));

  PartialSums& total = sums_[0];
  for (Index group = 1; group < groups; ++group) {
    total.d_log_parameters += sums_[group].d_log_parameters;
    total.d_drift += sums_[group].d_drift;
    if (dX) total.dX += sums_[group].dX;
  }
  if (d_theta)
    covariance_.add_theta_gradient(total.d_log_parameters,
                                   d_theta->head(covariance_.count_theta()));
  if (d_theta && drifts_) (*d_theta)[d_theta->size() - 1] += drift_variance_ * total.d_drift;
  if (dX)
    for (Index i = 0; i < part.Y.n; ++i) dX->row(part.rows[i]) += total.dX.row(i);
}
}  // namespace kernfold
