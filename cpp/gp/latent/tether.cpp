#include "gp/latent/tether.hpp"

#include <cmath>
#include <vector>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr double kLatentShare = 0.3;  // Of the squared distance, beside 1 for the rows.
constexpr double kTouching = 1e-12;   // Rounding errors in the squared distances stay below this.
constexpr Index kNeighbour = 2, kMostProbes = 256;

double inverse_spread(RowMatrixView X) {
  const double variance = (X.rowwise() - X.colwise().mean()).squaredNorm() / X.rows();
  return variance > 0 ? 1 / std::sqrt(variance) : 1;
}

// The median squared distance from a latent to its second nearest.
double spacing(const Matrix& X) {
  const Index n = X.rows(), k = std::min(kNeighbour, n - 1);
  std::vector<double> found;
  for (Index i = 0; i < n; i += count_pieces(n, kMostProbes)) {
    Vector apart = (X.rowwise() - X.row(i)).rowwise().squaredNorm();
    std::partial_sort(apart.begin(), apart.begin() + k + 1, apart.end());
    found.push_back(apart[k]);
  }
  std::sort(found.begin(), found.end());
  return found[found.size() / 2];
}
}  // namespace

Tether::Tether(RowMatrixView rows, RowMatrixView latents)
    : latents_(latents), columns_(rows.cols()) {
  require(
      rows.size() > 0 && latents.size() > 0 && rows.rows() == latents.rows() && latents.allFinite(),
      "A tether needs a finite latent for each row.");
  row_scale_ = inverse_spread(rows);
  latent_scale_ = std::sqrt(kLatentShare) * inverse_spread(latents);
  reach_ = spacing(latents_) + 1e-300;
  const Matrix points = joined(rows, latents);
  points_ = PanelMatrix(-2 * points);
  norms_ = points.rowwise().squaredNorm();
}

Matrix Tether::joined(RowMatrixView Y, RowMatrixView X) const {
  Matrix points(Y.rows(), Y.cols() + X.cols());
  points << row_scale_ * Y, latent_scale_ * X;
  return points;
}

// For up to a panel of rows. X comes with the guesses.
void Tether::hold_few(RowMatrixView Y, Eigen::Ref<RowMatrix> X) const {
  const Index n = latents_.rows();
  const PanelMatrix points(joined(Y, X));
  const PanelColumn norms = sum_of_squares(points, 0);
  PanelMatrix products(n, kPanel);
  add_product(products, {{0, products.rows()}, {0, Y.rows()}}, points_, points,
              {0, columns_ + X.cols()});
  Eigen::ArrayXd all(products.rows());
  auto weights = all.head(n);
  Vector centre(X.cols()), away(X.cols());
  for (Index row = 0; row < Y.rows(); ++row) {
    for (Index i = 0; i < n; i += kPanel)
      all.segment<kPanel>(i) = products.strip(i, {row, row + 1});
    weights = (weights + norms_ + norms[row]).max(kTouching);
    const double least = weights.minCoeff();
    weights = (least / weights).square().square().square().square();
    for (Index q = 0; q < X.cols(); ++q) centre[q] = latents_.col(q).dot(weights.matrix());
    centre /= weights.sum();
    away = X.row(row).transpose() - centre;
    const double stretch = away.squaredNorm() / reach_;
    X.row(row) = centre + away / (1 + stretch * stretch);
  }
}

RowMatrix Tether::hold(RowMatrixView Y, RowMatrixView guesses) const {
  require(Y.cols() == columns_ && guesses.cols() == latents_.cols() && guesses.rows() == Y.rows(),
          "Rows and guesses must be as wide as those of the training data, and as many.");
  RowMatrix X = guesses;
  const int threads = threads_for(2.0 * Y.rows() * latents_.rows() * (columns_ + 30));
  parallel_for(count_pieces(Y.rows(), kPanel), threads, [&](Index task, int) {
    const Range rows = piece(task, kPanel, Y.rows());
    hold_few(Y.middleRows(rows.begin, rows.size()), X.middleRows(rows.begin, rows.size()));
  });
  return X;
}
}  // namespace kernfold
