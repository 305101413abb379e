#include "gp/sparse/latents.hpp"

namespace kernfold {
GaussianDivergence::GaussianDivergence(RowMatrix mean, RowMatrix variance)
    : mean_(std::move(mean)), variance_(std::move(variance)) {
  require(mean_.rows() == variance_.rows() && mean_.cols() == variance_.cols(),
          "The prior's means and variances differ in shape.");
}

double GaussianDivergence::evaluate(RowMatrixView X, RowMatrix& dX) const {
  const Index q = X.cols() / 2;
  const bool standard = mean_.size() == 0;
  require(X.cols() == 2 * q && (standard || (mean_.rows() == X.rows() && mean_.cols() == q)),
          "The prior must have a mean and a variance for each latent.");
  // Whole arrays, because Eigen vectorises exp and log only along contiguous memory.
  RowMatrix offset = X.leftCols(q), log_ratio = X.rightCols(q);
  if (!standard) offset -= mean_, log_ratio.array() -= variance_.array().log();
  const RowMatrix pull = standard ? offset : RowMatrix(offset.cwiseQuotient(variance_));
  const RowMatrix excess = log_ratio.array().exp() - 1;
  dX.leftCols(q) -= pull;
  dX.rightCols(q) -= 0.5 * excess;
  return -0.5 * (offset.cwiseProduct(pull) + excess - log_ratio).sum();
}
}  // namespace kernfold
