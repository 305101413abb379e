#include "gp/latent/linear.hpp"

#include <limits>

#include "linalg/cholesky.hpp"
#include "linalg/product.hpp"

namespace kernfold {
LinearLatents::LinearLatents(Matrix F, Index q) : F_(std::move(F)), q_(q) {
  require(F_.size() > 0 && q > 0, "A projection needs features and at least one dimension.");
}

void LinearLatents::forward(VectorView weights, RowMatrix& X) {
  X = product_nt(F_, Eigen::Map<const Matrix>(weights.data(), q_, F_.cols()));
}

void LinearLatents::backward(VectorView, const RowMatrix& dX, Eigen::Ref<Vector> d_weights) {
  Eigen::Map<RowMatrix>(d_weights.data(), F_.cols(), q_) = product_tn(F_, Matrix(dX));
}

double ProjectionPrior::evaluate(RowMatrixView X, RowMatrix& dX) const {
  require(X.rows() == A_.rows(), "The prior was built for another number of latents.");
  const Matrix W = product_tn(A_, Matrix(X)), G = product_tn(W, W);
  Matrix dG = -0.5 * Matrix::Identity(X.cols(), X.cols());
  const double value = extra(X, G, dX, dG) - 0.5 * G.trace();
  dX += product(A_, product(W, 2 * dG));
  return value;
}

ClassProjectionPrior::ClassProjectionPrior(Matrix A, std::vector<Index> labels, double weight,
                                           double pooling, double shrinkage)
    : ProjectionPrior(A), weight_(weight), pooling_(pooling), shrinkage_(shrinkage) {
  require(static_cast<Index>(labels.size()) == A.rows(), "There must be one label for each row.");
  for (Index i = 0; i < A.rows(); ++i) {
    require(0 <= labels[i] && labels[i] < A.rows(), "Labels must be numbered from 0.");
    members_.resize(std::max<Index>(members_.size(), labels[i] + 1));
    members_[labels[i]].push_back(i);
  }
  for (const auto& rows : members_) require(!rows.empty(), "No class may be empty.");
}

double ClassProjectionPrior::extra(RowMatrixView X, const Matrix& G, RowMatrix& dX,
                                   Matrix& dG) const {
  const Index n = X.rows(), q = X.cols();
  const auto columns = Eigen::seqN(0, q);
  double value = 0;
  Cholesky factor(q);
  // Adds count / 2 * log |S + shrinkage G|, and returns the derivative by S.
  const auto add_volume = [&](const Matrix& S, double count) -> Matrix {
    if (!factor.factor(S + shrinkage_ * G)) {
      value = -std::numeric_limits<double>::infinity();
      return Matrix::Zero(q, q);
    }
    value += count / 2 * factor.log_determinant();
    const Matrix dS = count / 2 * factor.solve(Matrix::Identity(q, q));
    dG += shrinkage_ * dS;
    return dS;
  };

  const Matrix centred = X.rowwise() - X.colwise().mean();
  dX += product(centred, add_volume(product_tn(centred, centred) / n, weight_ * n + 1) * 2 / n);

  std::vector<Matrix> residuals, scatters, d_scatters;
  Matrix pooled = Matrix::Zero(q, q), d_pooled = pooled;
  for (const auto& rows : members_) {
    Matrix& R = residuals.emplace_back(X(rows, columns));
    R.rowwise() -= R.colwise().mean().eval();
    pooled += scatters.emplace_back(product_tn(R, R)) * pooling_ / n;
  }
  for (std::size_t c = 0; c < members_.size(); ++c) {
    const double size = members_[c].size(), total = size + pooling_;
    d_scatters.push_back(add_volume((scatters[c] + pooled) / total, -weight_ * size) / total);
    d_pooled += d_scatters[c] * pooling_ / n;
  }
  for (std::size_t c = 0; c < members_.size(); ++c)
    dX(members_[c], columns) += product(residuals[c], 2 * (d_scatters[c] + d_pooled));
  return value;
}
}  // namespace kernfold
