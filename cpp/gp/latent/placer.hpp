#pragma once
#include "gp/latent/anchors.hpp"
#include "linalg/lbfgs.hpp"

namespace kernfold {
// Finds the latents of new rows: the x that minimises -log p(y | x) + |x|^2 / 2 over the columns
// of y that are not NaN. That has many minima, so it descends from several anchors: latents whose
// predictions are near y and that lie apart from each other. Threads may share it.
class RowPlacer {
 public:
  // `anchors` (m, q) are latents that cover the data, such as those of the training rows.
  RowPlacer(std::shared_ptr<const Posterior> posterior, RowMatrixView anchors);

  // Each row's result is the same, to the bit, whatever rows come with it.
  RowMatrix place(RowMatrixView Y, Index starts) const;

  // The objective and its gradient at X, for up to kTile rows.
  static std::pair<Vector, RowMatrix> evaluate(Posterior::Batch& batch, RowMatrixView X,
                                               RowMatrixView Y);

 private:
  struct Descent {
    Index row;
    Lbfgs search;
  };

  std::vector<Descent> begin(RowMatrixView Y, Index starts) const;
  RowMatrix place_few(RowMatrixView Y, Index starts, Posterior::Batch& batch) const;

  std::shared_ptr<const Posterior> posterior_;
  Anchors anchors_;
};
}  // namespace kernfold
