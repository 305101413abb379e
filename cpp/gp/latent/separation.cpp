#include "gp/latent/separation.hpp"

#include "linalg/product.hpp"

namespace kernfold {
SeparationPrior::SeparationPrior(std::shared_ptr<LatentPrior> base, Matrix shares, double weight)
    : base_(std::move(base)), shares_(std::move(shares)), weight_(weight) {
  require(base_ && base_->count_theta() == 0, "The base prior must have no hyperparameters.");
  const Eigen::RowVectorXd sizes = shares_.colwise().sum();
  require(sizes.size() > 1 && (sizes.array() > 0).all(),
          "Separation needs two or more classes, none of them empty.");
  shares_.array().rowwise() /= sizes.array();
}

double SeparationPrior::evaluate(RowMatrixView X, RowMatrix& dX) const {
  require(X.rows() == shares_.rows(), "There must be one latent for each row of class shares.");
  const Index c = shares_.cols(), q = std::min(X.cols(), c - 1);
  const Matrix centred = X.leftCols(q).rowwise() - X.leftCols(q).colwise().mean();
  const Matrix means = product_tn(shares_, centred);
  const Vector variances =
      product_tn(shares_, centred.rowwise().squaredNorm()) - means.rowwise().squaredNorm();

  const double weight = 2 * weight_ / (c * (c - 1));
  double value = 0;
  Vector d_variances = Vector::Zero(c);
  Matrix d_means = Matrix::Zero(c, q);
  for (Index a = 0; a < c; ++a)
    for (Index b = 0; b < c; ++b) {
      if (a == b) continue;
      const auto gap = means.row(a) - means.row(b);
      const double closeness = 1 / (gap.squaredNorm() + 1e-3);
      value -= weight * closeness * variances[a];
      d_variances[a] -= weight * closeness;
      d_means.row(a) += 2 * weight * closeness * closeness * (variances[a] + variances[b]) * gap;
    }
  d_means -= 2 * d_variances.asDiagonal() * means;
  const Vector pulls = product(shares_, 2 * d_variances);
  dX.leftCols(q) += product(shares_, d_means) + pulls.asDiagonal() * centred;
  return value + base_->evaluate(X, dX);
}
}  // namespace kernfold
