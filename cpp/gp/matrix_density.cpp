#include "gp/matrix_density.hpp"

#include "linalg/parallel.hpp"

namespace kernfold {
std::optional<double> matrix_density(MatrixView K, RowMatrixView Y, Matrix* dK) {
  const Index n = Y.rows();
  require(Y.size() > 0 && K.rows() == n && K.cols() == n,
          "K must be square, with one row for each row of Y.");
  const Outputs outputs(Y);
  GaussianDensity density(n, outputs.columns);
  const int threads = threads_for(0.5 * n * n * n);
  const auto fill = [&](PanelMatrix& L, Tile tile, int) { copy_lower(K, tile, L); };
  const auto value = density.evaluate(outputs, fill, threads);
  if (!value || !dK) return value;
  dK->setZero(n, n);
  const auto keep = [&](const PanelMatrix& W, Tile tile, Index) {
    for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel) {
      const Range cols{tile.cols.begin, std::min({tile.cols.end, row + kPanel, n})};
      const Index height = std::min(kPanel, n - row);
      dK->block(row, cols.begin, height, cols.size()) = W.strip(row, cols).topRows(height);
    }
  };
  density.visit_derivative(outputs, count_lower_tiles(n), threads, keep);
  return value;
}
}  // namespace kernfold
