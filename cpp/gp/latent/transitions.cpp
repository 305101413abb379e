#include "gp/latent/transitions.hpp"

namespace kernfold {
Transitions::Transitions(const std::vector<Index>& lengths, RowMatrix A, RowMatrix B)
    : A_(std::move(A)), B_(std::move(B)) {
  require(A_.size() > 0 && B_.size() > 0 && A_.rows() == B_.rows() && B_.rows() % B_.cols() == 0,
          "A and B need one row for each coordinate of each earlier latent.");
  for (const Index length : lengths) {
    require(length > 0, "Every sequence needs a frame.");
    openings_.push_back({rows_, rows_ + std::min(order(), length)});
    for (Index t = order(); t < length; ++t) targets_.push_back(rows_ + t);
    rows_ += length;
  }
}

void Transitions::gather(RowMatrixView X, RowMatrix& inputs, RowMatrix& outputs) const {
  const Index q = B_.cols();
  require(X.rows() == rows_ && X.cols() == q, "X must have one latent for each frame.");
  inputs.setZero(count(), A_.cols());
  outputs.resize(count(), q);
  for (Index i = 0; i < count(); ++i) {
    outputs.row(i) = X.row(targets_[i]);
    for (Index k = 0; k < A_.rows(); ++k) {
      const double z = X(targets_[i] - 1 - k / q, k % q);
      inputs.row(i) += z * A_.row(k);
      outputs.row(i) -= z * B_.row(k);
    }
  }
}

void Transitions::scatter(const RowMatrix& d_inputs, const RowMatrix& d_outputs, double weight,
                          RowMatrix& dX) const {
  const Index q = B_.cols();
  for (Index i = 0; i < count(); ++i) {
    dX.row(targets_[i]) += weight * d_outputs.row(i);
    for (Index k = 0; k < A_.rows(); ++k)
      dX(targets_[i] - 1 - k / q, k % q) +=
          weight * (d_inputs.row(i).dot(A_.row(k)) - d_outputs.row(i).dot(B_.row(k)));
  }
}

double Transitions::opening_prior(RowMatrixView X, double weight, RowMatrix& dX) const {
  double total = 0;
  for (const Range opening : openings_) {
    total += X.row(opening.begin).squaredNorm();
    dX.row(opening.begin) -= weight * X.row(opening.begin);
    for (Index t = opening.begin + 1; t < opening.end; ++t) {
      const auto step = X.row(t) - X.row(t - 1);
      total += step.squaredNorm();
      dX.row(t) -= weight * step;
      dX.row(t - 1) += weight * step;
    }
  }
  return -0.5 * weight * total;
}
}  // namespace kernfold
