#pragma once
#include <memory>

#include "gp/latent/prior.hpp"

namespace kernfold {
// Another prior, times one that favours tight classes far apart (Urtasun and Darrell 2007):
//
//   log p(X) = log base(X) - weight / pairs * sum_{a < b} (v_a + v_b) / (|m_a - m_b|^2 + 0.001)
//
// where class a has the mean m_a and the total variance v_a. That is the paper's inverse Fisher
// ratio, taken for each pair of classes: taken once for all, it lets two classes coincide as long
// as the others are far away. As c means span only c - 1 directions, it reads that many columns of
// X and leaves the rest to describe the classes' insides. Without the base prior, moving the
// classes apart would never stop paying.
class SeparationPrior final : public LatentPrior {
 public:
  // Row i of `shares` (n, c) says how latent i is divided among the classes, and sums to 1.
  SeparationPrior(std::shared_ptr<LatentPrior> base, Matrix shares, double weight);
  double evaluate(RowMatrixView X, RowMatrix& dX) const override;

 private:
  std::shared_ptr<LatentPrior> base_;
  Matrix shares_;  // With each column divided by its sum.
  double weight_;
};
}  // namespace kernfold
