#include "gp/gaussian.hpp"

#include <cmath>
#include <limits>

#include "linalg/parallel.hpp"
#include "linalg/rows.hpp"

namespace kernfold {
namespace {
// F (n, n) with F F' = Y Y' to rounding. Centred or repeated rows make that singular, so its
// diagonal grows by the few units in the last place that it takes to have a Cholesky factor.
Matrix square_factor(RowMatrixView Y) {
  Matrix G = Rows::of_columns(Y.transpose()).row_gram();
  const Vector squares = G.diagonal().cwiseMax(std::numeric_limits<double>::min());
  Cholesky cholesky(Y.rows());
  for (double growth = 1e-15; growth < 1e-6; growth *= 10) {
    G.diagonal() = (1 + growth) * squares;
    if (cholesky.factor(G)) return cholesky.lower().to_dense(Y.rows(), Y.rows());
  }
  throw NumericalError("The squares of Y overflow; rescale it.");
}

// Turns one tile of (K^-1 - A A' / d) into the derivative that a Visit expects.
void finish_derivative(PanelMatrix& W, Tile tile, const Outputs& Y) {
  for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel) {
    Strip strip = W.strip(row, tile.cols);
    strip *= -Y.count;
    if (row + kPanel > Y.n) strip.bottomRows(row + kPanel - Y.n).setZero();
    if (!tile.lower_only) continue;
    for (Index i = 0; i < kPanel; ++i) {
      auto column = strip.col(row - tile.cols.begin + i);
      column.head(i).setZero();
      column[i] /= 2;
    }
  }
}
}  // namespace

Outputs::Outputs(RowMatrixView Y)
    : n(Y.rows()), columns(std::min(Y.rows(), Y.cols())), count(static_cast<double>(Y.cols())) {
  const double scale = 1 / std::sqrt(count);
  transposed = Y.cols() > n ? PanelMatrix(scale * square_factor(Y).transpose())
                            : PanelMatrix(scale * Y.transpose());
}

void Outputs::assign(RowMatrixView Y) {
  n = Y.rows(), columns = Y.cols(), count = static_cast<double>(columns);
  transposed.resize(columns, n);
  transposed.set_zero();
  transposed.assign(Y.transpose() / std::sqrt(count));
}

GaussianDensity::GaussianDensity(Index n, Index columns)
    : cholesky_(n), whitened_(columns, n), U_(0, 0, PanelMatrix::Shape::kUpper) {}

std::optional<double> GaussianDensity::evaluate(const Outputs& Y, const Cholesky::Fill& fill,
                                                int threads) {
  cholesky_.resize(Y.n);
  if (!cholesky_.factor(fill, threads)) return std::nullopt;
  whitened_.resize(Y.columns, Y.n);
  const Range all{0, whitened_.cols()};
  const Index step = Cholesky::rows_per_task(whitened_.rows(), threads);
  parallel_for(count_pieces(whitened_.rows(), step), threads, [&](Index task, int) {
    const Range rows = piece(task, step, whitened_.rows());
    for (Index row = rows.begin; row < rows.end; row += kPanel)
      whitened_.strip(row, all) = Y.transposed.strip(row, all);
    cholesky_.whiten_rows(whitened_, {rows.begin, std::min(rows.end, Y.columns)});
  });
  double misfit = Y.weight_precision ? weigh_columns(Y) : 0;
  for (Index row = 0; row < whitened_.rows(); row += kPanel)
    misfit += whitened_.strip(row, all).square().sum();
  const double value = -0.5 * Y.count * (cholesky_.log_determinant() + misfit + Y.n * kLogTwoPi);
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

// Returns what the weights' prior and the change of units add to -2 log p / d. The weights are
// optimal for this K, so the derivative by K may treat them as fixed.
double GaussianDensity::weigh_columns(const Outputs& Y) {
  if (weights_.size() < whitened_.rows()) weights_.resize(whitened_.rows());
  for (Index row = 0; row < whitened_.rows(); row += kPanel) {
    Strip strip = whitened_.strip(row, {0, whitened_.cols()});
    PanelColumn sums = PanelColumn::Constant(*Y.weight_precision);
    for (Index i = 0; i < Y.n; ++i) sums += Y.count * strip.col(i).square();
    const PanelColumn weights = (static_cast<double>(Y.n) / sums).sqrt();
    strip.colwise() *= weights;
    weights_.segment<kPanel>(row) = weights;
  }
  const auto w = weights_.head(Y.columns).array();
  return (*Y.weight_precision * w.square().sum() - 2 * Y.n * w.log().sum()) / Y.count;
}

void GaussianDensity::output_gradient(const Outputs& Y, RowMatrix& dY) const {
  dY.resize(Y.n, Y.columns);
  const double scale = -std::sqrt(Y.count);
  for (Index i = 0; i < Y.n; ++i)
    for (Index j = 0; j < Y.columns; ++j) dY(i, j) = scale * A_(i, j);
}

void GaussianDensity::visit_derivative(const Outputs& Y, Index groups, int threads,
                                       const Visit& visit) {
  U_.resize(Y.n, Y.n);
  A_.resize(Y.n, Y.columns);
  A_.set_zero();
  while (static_cast<int>(tiles_.size()) < threads) tiles_.emplace_back(kTile, kTile);

  // The first rows of U are the longest, so several short tasks for each thread even out the load.
  const Index step = Cholesky::rows_per_task(U_.rows(), threads > 1 ? 4 * threads : 1);
  parallel_for(count_pieces(Y.n, step), threads, [&](Index task, int) {
    const Range rows = piece(task, step, U_.rows());
    cholesky_.invert_rows(U_, rows);
    add_product(A_, trimmed({rows, {0, A_.cols()}}, Y.n, Y.columns), U_, whitened_, {0, Y.n});
  });

  parallel_for(groups, threads, [&](Index group, int thread) {
    PanelMatrix& W = tiles_[thread];
    for (Index index = group; index < count_lower_tiles(Y.n); index += groups) {
      check_interrupt();
      const Tile tile = lower_tile(index, Y.n);
      W.place_at(tile.rows.begin, tile.cols.begin);
      for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel)
        W.strip(row, tile.cols).setZero();
      add_product(W, trimmed(tile, Y.n, Y.n), U_, U_, {0, Y.n});
      subtract_product(W, trimmed(tile, Y.n, Y.n), A_, A_, {0, Y.columns});
      finish_derivative(W, tile, Y);
      visit(W, tile, group);
    }
  });
}
}  // namespace kernfold
