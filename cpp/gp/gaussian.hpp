#pragma once
#include <optional>
#include <vector>

#include "linalg/cholesky.hpp"

namespace kernfold {
constexpr double kLogTwoPi = 1.8378770664093454836;

// Columns that are each drawn from N(0, K), in the form that GaussianDensity reads.
struct Outputs {
  // Y is (n, d). Only Y Y' matters, so a Y with more columns than rows is cut down to n columns.
  explicit Outputs(RowMatrixView Y);
  Outputs() = default;

  // Keeps every column, for a caller that needs a result for each. Allocates only to grow.
  void assign(RowMatrixView Y);

  Index n = 0, columns = 0;
  double count = 0;        // d, the number of columns before any were cut.
  PanelMatrix transposed;  // Y' / sqrt(d)

  // If set, w_j y_j is drawn from N(0, K) instead, with the likeliest weights under a half-normal
  // prior of this precision: w_j^2 = n / (y_j' K^-1 y_j + precision). Needs every column.
  std::optional<double> weight_precision;
};

// log p(Y | K) and its derivative with respect to K, for any K: n^3 / 3 operations for the value
// and n^3 with the derivative. The workspace, about n^2 numbers, serves every call.
class GaussianDensity {
 public:
  // W holds the derivative within one tile of the lower triangle, with entries below the diagonal
  // doubled to stand for those above, and zeros above the diagonal and in the padding.
  using Visit = std::function<void(const PanelMatrix& W, Tile tile, Index group)>;

  // For outputs of up to this many rows and columns.
  GaussianDensity(Index n, Index columns);

  // Empty if K is not numerically positive definite, so a line search can shorten its step.
  std::optional<double> evaluate(const Outputs& Y, const Cholesky::Fill& fill, int threads);

  // After evaluate(): shows each tile of the derivative to `visit` while it is in the cache. The
  // tiles fall into `groups` fixed groups, each visited in order by one thread.
  void visit_derivative(const Outputs& Y, Index groups, int threads, const Visit& visit);

  // After evaluate() on outputs with a weight_precision: the weight of column j.
  double weight(Index j) const { return weights_[j]; }

  // After visit_derivative() on outputs with every column and no weights: the derivative by Y.
  void output_gradient(const Outputs& Y, RowMatrix& dY) const;

 private:
  double weigh_columns(const Outputs& Y);

  Vector weights_;
  Cholesky cholesky_;
  PanelMatrix whitened_;            // Y' L^-T / sqrt(d)
  PanelMatrix U_;                   // L^-T
  PanelMatrix A_;                   // K^-1 Y / sqrt(d)
  std::vector<PanelMatrix> tiles_;  // One for each thread.
};
}  // namespace kernfold
