#pragma once
#include "gp/hmc.hpp"

namespace kernfold {
using IndexArray = Eigen::Array<Index, Eigen::Dynamic, 1>;
using IndexRows = Eigen::Array<Index, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// A hidden Markov chain with few likely moves, and a tiny chance of a jump to any state.
class SparseChain {
 public:
  // As in a compressed sparse column matrix: state j is entered from sources[k] with probability
  // chances[k], for k from starts[j] up to starts[j + 1].
  SparseChain(IndexArray starts, IndexArray sources, Vector chances);

  // `count` paths (count, frames) drawn from the posterior, by filtering forwards and sampling
  // backwards. `costs` (frames, states) times `scale` is minus the log likelihood of
  // each frame.
  IndexRows sample(RowMatrixView costs, double scale, Index count, Random& random) const;

 private:
  Index size() const { return starts_.size() - 1; }
  RowMatrix filter(RowMatrixView costs, double scale) const;

  IndexArray starts_, sources_;
  Vector chances_;
};
}  // namespace kernfold
