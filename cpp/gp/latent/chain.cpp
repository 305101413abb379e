#include "gp/latent/chain.hpp"

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr double kJump = 1e-9;

// Where the running sum of the weights passes `level`; the last index if it never does.
template <class Weight>
Index pick(Range range, double level, Weight weight) {
  Index i = range.begin;
  while (i + 1 < range.end && (level -= weight(i)) >= 0) ++i;
  return i;
}
}  // namespace

SparseChain::SparseChain(IndexArray starts, IndexArray sources, Vector chances)
    : starts_(std::move(starts)), sources_(std::move(sources)), chances_(std::move(chances)) {
  require(size() > 0 && starts_[0] == 0 && starts_[size()] == sources_.size() &&
              (starts_.tail(size()) >= starts_.head(size())).all() &&
              chances_.size() == sources_.size() && (sources_ >= 0 && sources_ < size()).all(),
          "The moves must form a square sparse matrix.");
}

RowMatrix SparseChain::filter(RowMatrixView costs, double scale) const {
  RowMatrix beliefs(costs.rows(), size());
  for (Index t = 0; t < costs.rows(); ++t) {
    check_interrupt();
    auto belief = beliefs.row(t).array();
    belief = (scale * (costs.row(t).minCoeff() - costs.row(t).array())).max(-200).exp();
    for (Index j = 0; t > 0 && j < size(); ++j) {
      double inflow = kJump;
      for (Index k = starts_[j]; k < starts_[j + 1]; ++k)
        inflow += chances_[k] * beliefs(t - 1, sources_[k]);
      belief[j] *= inflow;
    }
    belief /= belief.sum();
  }
  return beliefs;
}

IndexRows SparseChain::sample(RowMatrixView costs, double scale, Index count,
                              Random& random) const {
  require(costs.cols() == size() && count >= 0, "Each frame needs a cost for each state.");
  const RowMatrix beliefs = filter(costs, scale);
  std::uniform_real_distribution<double> uniform;
  IndexRows paths(count, costs.rows());
  for (Index t = costs.rows() - 1; t >= 0; --t) {
    if (t % 256 == 0) check_interrupt();
    const auto belief = [&](Index j) { return beliefs(t, j); };
    const auto inflow = [&](Index k) { return chances_[k] * belief(sources_[k]); };
    for (auto path : paths.rowwise()) {
      Range moves{0, 0};
      if (t + 1 < costs.rows()) moves = {starts_[path[t + 1]], starts_[path[t + 1] + 1]};
      double total = 0;
      for (Index k = moves.begin; k < moves.end; ++k) total += inflow(k);
      const double level = (total + kJump) * uniform(random);
      path[t] = level < total ? sources_[pick(moves, level, inflow)]
                              : pick({0, size()}, (level - total) / kJump, belief);
    }
  }
  return paths;
}
}  // namespace kernfold
