#include "gp/covariance/covariance.hpp"

#include <cmath>
#include <string>

namespace kernfold {
namespace {
template <class Visit>
void for_each_patch(const Points& X, const Points& Z, Tile tile, Visit visit) {
  for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel) {
    const Index end = tile.lower_only ? std::min(tile.cols.end, row + kPanel) : tile.cols.end;
    for (Index col = tile.cols.begin; col < end; col += kTile)
      visit(Patch{X.values, Z.values, row, {col, std::min(col + kTile, end)}, &X == &Z});
  }
}

Patch diagonal_patch(const Points& X, Index row) {
  return {X.values, X.values, row, {row, row + kPanel}, true};
}
}  // namespace

Covariance::Covariance(TermPointer root, Vector parameters, std::vector<Index> free)
    : root_(std::move(root)), parameters_(std::move(parameters)), free_(std::move(free)) {
  require(root_ && root_->size == parameters_.size(),
          "The kernel has the wrong number of hyperparameters for its kind.");
  for (Index i : free_) require(0 <= i && i < root_->size, "No such hyperparameter.");
}

void Covariance::set_theta(VectorView theta) {
  require(theta.size() == count_theta(), "theta must have the shape of kernel.theta.");
  for (Index i = 0; i < theta.size(); ++i) parameters_[free_[i]] = std::exp(theta[i]);
}

void Covariance::check_dimensions(Index q) const {
  if (root_->dimensions != 0 && root_->dimensions != q)
    throw std::invalid_argument("The kernel has a hyperparameter for each of " +
                                std::to_string(root_->dimensions) +
                                " dimensions, but its inputs have " + std::to_string(q) + ".");
}

void Covariance::add_theta_gradient(VectorView d_log_parameters, Eigen::Ref<Vector> d_theta) const {
  for (Index i = 0; i < d_theta.size(); ++i) d_theta[i] += d_log_parameters[free_[i]];
}

void Covariance::fill(const Points& X, const Points& Z, Tile tile, PanelMatrix& K) const {
  for_each_patch(X, Z, tile, [&](const Patch& patch) {
    Strip entries = K.strip(patch.row, patch.cols);
    entries.setZero();
    root_->add_value(patch, parameters_.data(), 1, entries);
  });
}

void Covariance::add_gradient(const Points& X, const Points& Z, Tile tile, const PanelMatrix& W,
                              PatchGradient gradient) const {
  for_each_patch(X, Z, tile, [&](const Patch& patch) {
    root_->add_gradient(patch, parameters_.data(), 1, W.strip(patch.row, patch.cols), gradient);
  });
}

Vector Covariance::diagonal(const Points& X) const {
  Vector diagonal(X.values.rows());
  for (Index row = 0; row < X.n; row += kPanel) {
    PatchArray block = PatchArray::Zero(kPanel, kPanel);
    root_->add_value(diagonal_patch(X, row), parameters_.data(), 1, view(block));
    diagonal.segment<kPanel>(row) = block.matrix().diagonal();
  }
  return diagonal.head(X.n);
}

void Covariance::add_diagonal_gradient(const Points& X, VectorView weights,
                                       PatchGradient gradient) const {
  for (Index row = 0; row < X.n; row += kPanel) {
    PatchArray W = PatchArray::Zero(kPanel, kPanel);
    for (Index i = row; i < std::min(row + kPanel, X.n); ++i) W(i - row, i - row) = weights[i];
    root_->add_gradient(diagonal_patch(X, row), parameters_.data(), 1, const_view(W), gradient);
  }
}
}  // namespace kernfold
