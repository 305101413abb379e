#include "gp/sparse/gaps.hpp"

#include <iterator>
#include <numeric>

#include "gp/sparse/block.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
// The lower triangle of the sum of f f' over the chosen columns f of `features`.
void gram_of(const Matrix& features, const std::vector<Index>& chosen, PanelMatrix& gathered,
             PanelMatrix& gram) {
  const Index m = features.rows(), whole_panels = m - m % kPanel, count = chosen.size();
  gram.set_zero();
  for (Index k = 0; k < count_pieces(count, kTile); ++k) {
    const Range range = piece(k, kTile, count);
    for (Index j = 0; j < range.size(); ++j) {
      const auto f = features.col(chosen[range.begin + j]);
      for (Index row = 0; row < whole_panels; row += kPanel)
        Eigen::Map<PanelColumn>(gathered.at(row, j)) = f.segment<kPanel>(row);
      if (whole_panels < m)
        std::copy(f.data() + whole_panels, f.data() + m, gathered.at(whole_panels, j));
    }
    add_product(gram, lower_half(gram), gathered, gathered, {0, range.size()});
  }
}
}  // namespace

GapSolver::GapSolver(RowMatrixView Y) : all_rows_(Y.rows()), shares_(Vector::Zero(Y.cols())) {
  std::iota(all_rows_.begin(), all_rows_.end(), 0);
  for (Pattern& pattern : find_patterns(Y)) {
    for (Index column : pattern.columns) shares_[column] = pattern.rows.size();
    const bool lists_gaps = 2 * pattern.rows.size() > all_rows_.size();
    if (lists_gaps) {
      std::vector<Index> gaps;
      std::set_difference(all_rows_.begin(), all_rows_.end(), pattern.rows.begin(),
                          pattern.rows.end(), std::back_inserter(gaps));
      pattern.rows = std::move(gaps);
    }
    systems_.push_back({std::move(pattern), lists_gaps});
  }
  require(!systems_.empty(), "Every entry of Y is missing.");
  shares_ /= shares_.mean();
}

bool GapSolver::solve(const Matrix& features, const Statistics& statistics, Matrix& mean) const {
  const Index m = features.rows(), count = systems_.size();
  PanelMatrix scratch(m, kTile), total(m, m);
  gram_of(features, all_rows_, scratch, total);
  const PanelMatrix spread(statistics.spread);
  mean.setZero(m, shares_.size());

  std::atomic<bool> definite{true};
  const int threads = threads_for(0.3 * count * m * m * (features.cols() + 10 * m));
  parallel_for(threads, threads, [&](Index task, int) {
    PanelMatrix gathered(m, kTile), gram(m, m);
    Cholesky cholesky(m);
    for (Index index = task; index < count && definite; index += threads) {
      const System& system = systems_[index];
      gram_of(features, system.rows, gathered, gram);
      const double share = shares_[system.columns[0]], sign = system.lists_gaps ? -1 : 1;
      const auto fill = [&](PanelMatrix& K, Tile tile, int) {
        for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel) {
          const Range cols{tile.cols.begin, std::min(tile.cols.end, row + kPanel)};
          K.strip(row, cols) = sign * gram.strip(row, cols) + share * spread.strip(row, cols);
          if (system.lists_gaps) K.strip(row, cols) += total.strip(row, cols);
        }
        for (Index i = tile.rows.begin; tile.lower_only && i < tile.rows.end; ++i) K(i, i) += 1;
      };
      if (!cholesky.factor(std::ref(fill), 1)) return void(definite = false);
      const auto every_row = Eigen::seqN(0, m);
      mean(every_row, system.columns) =
          cholesky.solve(Matrix(statistics.pull(every_row, system.columns)));
    }
  });
  return definite;
}
}  // namespace kernfold
