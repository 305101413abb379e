#include "gp/latent/linear.hpp"

#include <cmath>
#include <utility>

namespace kernfold {
namespace {
// Inverts a small symmetric S in place by sweeping each pivot (Goodnight 1979), and returns
// log |S|. That is not finite unless S was positive definite.
double invert(Matrix& S) {
  double log_determinant = 0;
  for (Index k = 0; k < S.rows(); ++k) {
    const double pivot = S(k, k);
    log_determinant += std::log(pivot);
    S(k, k) = 1;
    S.col(k) /= pivot;
    for (Index j = 0; j < S.cols(); ++j)
      if (j != k) S.col(j) -= std::exchange(S(k, j), 0) * S.col(k);
  }
  return log_determinant;
}
}  // namespace

LinearLatents::LinearLatents(Matrix F, Index q) : F_(std::move(F)), q_(q) {
  require(F_.rows() > 0 && size() > 0, "A projection needs features and at least one dimension.");
}

void LinearLatents::forward(VectorView weights, RowMatrix& X) {
  X = F_.times(Matrix(Eigen::Map<const RowMatrix>(weights.data(), F_.cols(), q_)));
}

void LinearLatents::backward(VectorView, const RowMatrix& dX, Eigen::Ref<Vector> d_weights) {
  Eigen::Map<RowMatrix>(d_weights.data(), F_.cols(), q_) = F_.transposed_times(Matrix(dX));
}

double ProjectionPrior::evaluate(RowMatrixView X, RowMatrix& dX) const {
  require(X.rows() == A_.rows(), "The prior was built for another number of latents.");
  const Matrix W = A_.transposed_times(Matrix(X)), G = W.transpose().lazyProduct(W);
  Matrix dG = -0.5 * Matrix::Identity(X.cols(), X.cols());
  const double value = extra(X, G, dX, dG) - 0.5 * G.trace();
  dX += A_.times(Matrix(2 * W.lazyProduct(dG)));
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
  // Adds count / 2 * log |S + shrinkage G|, and turns S into the derivative by S.
  const auto add_volume = [&](Matrix& S, double count) {
    value += count / 2 * invert(S += shrinkage_ * G);
    dG += shrinkage_ * (S *= count / 2);
  };

  const Matrix centred = X.rowwise() - X.colwise().mean();
  Matrix overall = centred.transpose().lazyProduct(centred) / n;
  add_volume(overall, weight_ * n + 1);
  dX += Matrix(centred.lazyProduct(overall *= 2.0 / n));

  std::vector<Matrix> residuals(members_.size()), scatters(members_.size());
  Matrix pooled = Matrix::Zero(q, q), d_pooled = pooled;
  for (std::size_t c = 0; c < members_.size(); ++c) {
    Matrix& R = residuals[c] = X(view(members_[c]), columns);
    for (auto column : R.colwise()) column.array() -= column.mean();
    pooled += (scatters[c] = R.transpose().lazyProduct(R)) * (pooling_ / n);
  }
  for (std::size_t c = 0; c < members_.size(); ++c) {
    const double size = members_[c].size(), total = size + pooling_;
    add_volume((scatters[c] += pooled) /= total, -weight_ * size);
    d_pooled += (scatters[c] *= 2 / total) * (pooling_ / n);
  }
  for (std::size_t c = 0; c < members_.size(); ++c)
    dX(view(members_[c]), columns) += Matrix(residuals[c].lazyProduct(scatters[c] += d_pooled));
  return value;
}
}  // namespace kernfold
