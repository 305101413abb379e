#pragma once
#include <vector>

#include "gp/posterior.hpp"

namespace kernfold {
// Latents that cover the data, such as those of the training rows, from which new rows start.
class Anchors {
 public:
  Anchors(const Posterior& posterior, RowMatrixView latents);

  // For each row, from 1 to `count` anchors, best first: their predictions are near its entries
  // that are not NaN, and they lie apart from each other. On one thread.
  std::vector<std::vector<Index>> choose(RowMatrixView Y, Index count) const;

  const Matrix& latents() const { return latents_; }
  double spacing() const { return spacing_; }

 private:
  Matrix latents_;
  PanelMatrix terms_;  // For each anchor, its predicted mean and then the squares of that.
  double spacing_;     // Squared distance within which two starts would end at one minimum.
};

inline std::shared_ptr<const Posterior> non_null(std::shared_ptr<const Posterior> posterior) {
  require(posterior != nullptr, "Placing rows needs a posterior.");
  return posterior;
}
}  // namespace kernfold
