#include "gp/latent/transitions.hpp"

namespace kernfold {
namespace {
// Calls visit(lag, coordinate, column, entry) for the entries of A or B, most of which are zero.
template <class Visit>
void for_each_entry(const RowMatrix& M, Index q, Visit visit) {
  for (Index k = 0; k < M.rows(); ++k)
    for (Index j = 0; j < M.cols(); ++j)
      if (M(k, j) != 0) visit(1 + k / q, k % q, j, M(k, j));
}
}  // namespace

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
  for (Index j = 0; j < q; ++j)
    for (Index i = 0; i < count(); ++i) outputs(i, j) = X(targets_[i], j);
  for_each_entry(A_, q, [&](Index lag, Index from, Index to, double a) {
    for (Index i = 0; i < count(); ++i) inputs(i, to) += a * X(targets_[i] - lag, from);
  });
  for_each_entry(B_, q, [&](Index lag, Index from, Index to, double b) {
    for (Index i = 0; i < count(); ++i) outputs(i, to) -= b * X(targets_[i] - lag, from);
  });
}

void Transitions::scatter(const RowMatrix& d_inputs, const RowMatrix& d_outputs, double weight,
                          RowMatrix& dX) const {
  const Index q = B_.cols();
  for (Index j = 0; j < q; ++j)
    for (Index i = 0; i < count(); ++i) dX(targets_[i], j) += weight * d_outputs(i, j);
  for_each_entry(A_, q, [&](Index lag, Index from, Index to, double a) {
    for (Index i = 0; i < count(); ++i) dX(targets_[i] - lag, from) += weight * a * d_inputs(i, to);
  });
  for_each_entry(B_, q, [&](Index lag, Index from, Index to, double b) {
    for (Index i = 0; i < count(); ++i)
      dX(targets_[i] - lag, from) -= weight * b * d_outputs(i, to);
  });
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
