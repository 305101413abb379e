#include "gp/matrix_density.hpp"

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
// Calls visit(row, columns, height) for the part of each panel of the tile within n x n.
template <class Visit>
void for_each_strip(Tile tile, Index n, Visit visit) {
  for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel)
    visit(row, Range{tile.cols.begin, std::min({tile.cols.end, row + kPanel, n})},
          std::min(kPanel, n - row));
}
}  // namespace

std::optional<double> matrix_density(MatrixView K, RowMatrixView Y, Matrix* dK) {
  const Index n = Y.rows();
  require(Y.size() > 0 && K.rows() == n && K.cols() == n,
          "K must be square, with one row for each row of Y.");
  const Outputs outputs(Y);
  GaussianDensity density(n, outputs.columns);
  const int threads = threads_for(0.5 * n * n * n);
  const auto fill = [&](PanelMatrix& L, Tile tile, int) {
    for_each_strip(tile, n, [&](Index row, Range cols, Index height) {
      L.strip(row, cols).topRows(height) = K.block(row, cols.begin, height, cols.size());
    });
  };
  const auto value = density.evaluate(outputs, fill, threads);
  if (!value || !dK) return value;
  dK->setZero(n, n);
  const auto keep = [&](const PanelMatrix& W, Tile tile, Index) {
    for_each_strip(tile, n, [&](Index row, Range cols, Index height) {
      dK->block(row, cols.begin, height, cols.size()) = W.strip(row, cols).topRows(height);
    });
  };
  density.visit_derivative(outputs, count_lower_tiles(n), threads, keep);
  return value;
}
}  // namespace kernfold
