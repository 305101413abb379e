#pragma once
#include <vector>

#include "gp/covariance/term.hpp"

namespace kernfold {
// Inputs (n, q), padded to whole panels with copies of the last so that the padding stays finite.
struct Points {
  Points() = default;
  template <class Derived>
  explicit Points(const Eigen::MatrixBase<Derived>& X) {
    assign(X);
  }

  // Allocates only if the shape changes. X has at least one row.
  template <class Derived>
  void assign(const Eigen::MatrixBase<Derived>& X) {
    n = X.rows();
    values.resize(padded(n), X.cols());
    values.topRows(n) = X;
    for (Index i = n; i < values.rows(); ++i) values.row(i) = values.row(n - 1);
  }

  Index n = 0;
  Matrix values;
};

// A tree of terms with values for its hyperparameters. Passing one object as both X and Z means
// the covariance of those observations with themselves, noise included.
class Covariance {
 public:
  // theta holds the logarithms of parameters[free[0]], parameters[free[1]], ...
  Covariance(TermPointer root, Vector parameters, std::vector<Index> free);

  Index count_parameters() const { return parameters_.size(); }
  Index count_theta() const { return static_cast<Index>(free_.size()); }
  const Vector& parameters() const { return parameters_; }
  void set_theta(VectorView theta);
  void check_dimensions(Index q) const;

  // d_theta += the free entries of a gradient with respect to all log parameters.
  void add_theta_gradient(VectorView d_log_parameters, Eigen::Ref<Vector> d_theta) const;

  // K(tile) = k(X, Z)(tile). The tile may be of any size.
  void fill(const Points& X, const Points& Z, Tile tile, PanelMatrix& K) const;

  // Adds the gradient of sum(W o k(X, Z)) over the tile. W must be zero in the padding.
  void add_gradient(const Points& X, const Points& Z, Tile tile, const PanelMatrix& W,
                    PatchGradient gradient) const;

  // k(x, x), noise included, for each row of X; and the gradient of weights' k(x, x).
  Vector diagonal(const Points& X) const;
  void add_diagonal_gradient(const Points& X, VectorView weights, PatchGradient gradient) const;

  // The operations in one entry and its gradient, roughly, for choosing the number of threads.
  static double flops_per_entry(Index q) { return 150 + 15.0 * q; }

 private:
  TermPointer root_;
  Vector parameters_;
  std::vector<Index> free_;
};
}  // namespace kernfold
