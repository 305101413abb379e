#include "gp/sparse/selection.hpp"

#include <cmath>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr Index kRun = 3 * kTile;

// k(x, x) without the noise, which a covariance leaves out between two different objects.
Vector signal_variances(const Covariance& covariance, const Points& X) {
  const Points copy = X;
  PanelMatrix K(kPanel, kPanel);
  Vector variances(X.n);
  for (Index row = 0; row < X.n; row += kPanel) {
    const Range range{row, row + kPanel};
    K.place_at(row, row);
    covariance.fill(X, copy, {range, range}, K);
    for (Index i = row; i < std::min(range.end, X.n); ++i) variances[i] = K(i, i);
  }
  return variances;
}

Index draw_index(const Vector& weights, double uniform) {
  double left = uniform * weights.sum();
  Index index = 0;
  while (index + 1 < weights.size() && (left -= weights[index]) >= 0) ++index;
  return index;
}
}  // namespace

std::vector<Index> choose_inducing(const Covariance& covariance, RowMatrixView X, Index given,
                                   VectorView uniforms, double enough) {
  const Index n = X.rows(), most = std::min(n, uniforms.size());
  require(X.size() > 0 && 0 <= given && given <= most, "There are too few points to choose from.");
  covariance.check_dimensions(X.cols());
  const Points points(X);
  Vector unexplained = signal_variances(covariance, points);
  const double floor = 1e-9 * unexplained.mean() + 1e-300;
  Matrix factor = Matrix::Zero(n, most);
  PanelMatrix K(n, 1);
  Vector open = Vector::Ones(n);  // 0 once chosen.
  std::vector<Index> chosen;
  for (Index k = 0; k < most; ++k) {
    check_interrupt();
    if (k >= std::max<Index>(given, 1) && unexplained.mean() < enough) break;
    const Index pivot =
        k < given ? k : draw_index(open.array() * (unexplained.array() + floor), uniforms[k]);
    chosen.push_back(pivot);
    open[pivot] = 0;
    if (!(unexplained[pivot] > floor)) continue;
    const Points centre(X.row(pivot));
    const Vector loads = factor.row(pivot).head(k);
    const double root = std::sqrt(unexplained[pivot] + floor);
    parallel_for(count_pieces(n, kRun), threads_for(n * (10.0 * k + 200)), [&](Index task, int) {
      const Range rows = piece(task, kRun, n);
      covariance.fill(points, centre, {{rows.begin, padded(rows.end)}, {0, 1}}, K);
      auto own = factor.middleRows(rows.begin, rows.size());
      auto left = unexplained.segment(rows.begin, rows.size());
      Vector column(rows.size());
      for (Index i = 0; i < rows.size(); ++i) column[i] = K(rows.begin + i, 0);
      for (Index j = 0; j < k; ++j) column -= loads[j] * own.col(j);
      own.col(k) = column / root;
      left = (left - own.col(k).cwiseAbs2()).cwiseMax(0);
    });
  }
  return chosen;
}
}  // namespace kernfold
