#include "gp/latent/placer.hpp"

#include <cmath>
#include <limits>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Index kMaxRowsPerTask = 64, kMaxRounds = 100;

// After this many evaluations, a descent is dropped if going on at its last pace for as many again
// would not catch up with the best of its row.
constexpr Index kRoundsOfGrace = 4;

// It is also dropped once it has come this near to the best, as a share of the anchors' spacing.
constexpr double kMerged = 0.25;
}  // namespace

RowPlacer::RowPlacer(std::shared_ptr<const Posterior> posterior, RowMatrixView anchors)
    : posterior_(non_null(std::move(posterior))), anchors_(*posterior_, anchors) {}

std::pair<Vector, RowMatrix> RowPlacer::evaluate(Posterior::Batch& batch, RowMatrixView X,
                                                 RowMatrixView Y) {
  const auto& [mean, variance] = batch.predict(X, true);
  RowMatrix d_mean(Y.rows(), Y.cols());
  Vector loss(Y.rows()), d_variance(Y.rows());
  for (Index i = 0; i < Y.rows(); ++i) {
    const double c = std::max(variance[i], 1e-14);
    const auto y = Y.row(i).array();
    d_mean.row(i) = (y == y).select(mean.row(i).array() - y, 0.0);
    const double misfit = d_mean.row(i).squaredNorm() / c, observed = (y == y).count();
    d_mean.row(i) *= 1 / c;
    loss[i] = (misfit + observed * std::log(c) + X.row(i).squaredNorm()) / 2;
    d_variance[i] = (observed - misfit) / (2 * c);
  }
  return {loss, batch.pull_back(d_mean, d_variance) + X};
}

std::vector<RowPlacer::Descent> RowPlacer::begin(RowMatrixView Y, Index starts) const {
  LbfgsOptions options;
  options.memory = 6;
  options.tolerance = 1e-4;
  options.first_step = 0.2 * std::sqrt(anchors_.spacing()) + 1e-6;
  std::vector<Descent> descents;
  const auto chosen = anchors_.choose(Y, starts);
  for (Index row = 0; row < Y.rows(); ++row)
    for (Index anchor : chosen[row])
      descents.push_back({row, Lbfgs(anchors_.latents().row(anchor).transpose(), options)});
  return descents;
}

// All descents take a step in each round, so that they share the passes over the factor.
RowMatrix RowPlacer::place_few(RowMatrixView Y, Index starts, Posterior::Batch& batch) const {
  std::vector<Descent> descents = begin(Y, starts);
  RowMatrix best(Y.rows(), posterior_->input_width()), trials(kTile, best.cols()),
      rows(kTile, Y.cols());
  Vector least = Vector::Constant(Y.rows(), kInfinity);
  for (auto d = descents.rbegin(); d != descents.rend(); ++d) best.row(d->row) = d->search.trial();
  std::vector<std::pair<Descent*, double>> active;  // With the loss at the last review.
  for (Descent& descent : descents) active.emplace_back(&descent, kInfinity);

  for (Index round = 0; round < kMaxRounds && !active.empty(); ++round) {
    const Index count = static_cast<Index>(active.size());
    for (Index first = 0; first < count; first += kTile) {
      const Index size = std::min(kTile, count - first);
      for (Index i = 0; i < size; ++i) {
        trials.row(i) = active[first + i].first->search.trial();
        rows.row(i) = Y.row(active[first + i].first->row);
      }
      const auto [loss, gradient] = evaluate(batch, trials.topRows(size), rows.topRows(size));
      for (Index i = 0; i < size; ++i) {
        auto& [row, search] = *active[first + i].first;
        search.tell(loss[i], Vector(gradient.row(i)));
        if (search.value() < least[row])
          least[row] = search.value(), best.row(row) = search.solution();
      }
    }
    Index kept = 0;
    for (auto [descent, earlier] : active) {
      const double now = descent->search.value();
      const bool review = round % kRoundsOfGrace == 0;
      const bool hopeless = review && round > 0 && now - (earlier - now) > least[descent->row];
      const double apart =
          (descent->search.solution().transpose() - best.row(descent->row)).squaredNorm();
      const bool merged = now > least[descent->row] && apart < kMerged * anchors_.spacing();
      if (descent->search.running() && !hopeless && !merged)
        active[kept++] = {descent, review ? now : earlier};
    }
    active.resize(kept);
  }
  return best;
}

RowMatrix RowPlacer::place(RowMatrixView Y, Index starts) const {
  require(Y.cols() == posterior_->output_width() && starts > 0,
          "Rows must be as wide as the model's, and have at least one start.");
  RowMatrix X(Y.rows(), posterior_->input_width());
  if (Y.rows() == 0) return X;
  const double n = posterior_->count_inputs();
  const int threads = threads_for(20.0 * Y.rows() * n * (n + 2 * Y.cols() + 100));
  const Index step = std::min(kMaxRowsPerTask, count_pieces(Y.rows(), threads));
  std::vector<Posterior::Batch> batches(threads, Posterior::Batch(*posterior_));
  parallel_for(count_pieces(Y.rows(), step), threads, [&](Index task, int thread) {
    const Range rows = piece(task, step, Y.rows());
    X.middleRows(rows.begin, rows.size()) =
        place_few(Y.middleRows(rows.begin, rows.size()), starts, batches[thread]);
  });
  return X;
}
}  // namespace kernfold
