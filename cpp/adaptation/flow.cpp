#include "adaptation/flow.hpp"

#include <cmath>

#include "linalg/panels.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
double sinc(double x) { return x == 0 ? 1 : std::sin(x) / x; }

// (1 - sinc x) / x^2, by its series where the difference would cancel.
double sinc_deficit(double x) {
  const double y = x * x;
  if (x >= 0.1) return (1 - sinc(x)) / y;
  return 1.0 / 6 - y * (1.0 / 120 - y * (1.0 / 5040 - y * (1.0 / 362880 - y / 39916800)));
}
}  // namespace

// Each plane (s, t) gives the integral two eigenvalues, (1 + sinc angle) / 2 along s + t and
// (1 - sinc angle) / 2 along t - s.
Matrix flow_factor(const PrincipalPairs& pairs) {
  const Index d = pairs.angles.size();
  Matrix L(pairs.S.rows(), 2 * d);
  for (Index i = 0; i < d; ++i) {
    const double angle = pairs.angles[i];
    const auto s = pairs.S.col(i), t = pairs.T.col(i);
    L.col(i) = (s + t) * (std::sqrt((1 + sinc(angle)) / 2) / (2 * std::cos(angle / 2)));
    L.col(d + i) = (t - s) * (std::sqrt(sinc_deficit(angle) / 2) / sinc(angle / 2));
  }
  return L;
}

// Both triangles are computed, by the same sums. That is quicker than writing across the columns.
void flow_kernel(MatrixView Ps, MatrixView Pt, Eigen::Ref<Matrix> G) {
  const Index D = Ps.rows(), depth = 2 * Ps.cols();
  require(G.rows() == D && G.cols() == D, "The kernel needs a row and a column for each feature.");
  // Near a zero angle the integral depends smoothly on its cosine.
  const PanelMatrix L(flow_factor(principal_pairs(Ps, Pt, true, false)));
  const int threads = threads_for(2.0 * D * D * (depth + 20));
  // Long runs, as threads that touch one new huge page at once both wait for it to be cleared.
  const Index step = kTile * std::clamp<Index>(D / (4 * kTile * threads), 1, 4);
  parallel_for(count_pieces(D, step), threads, [&](Index task, int) {
    PanelMatrix block(std::min(D, 4 * kTile), std::min(D, 2 * kPanel));
    const Range mine = piece(task, step, D);
    for (Index col = mine.begin; col < mine.end; col += block.cols()) {
      for (Index top = 0; top < D; top += block.rows()) {
        const Tile tile{{top, std::min(top + block.rows(), D)},
                        {col, std::min(col + block.cols(), mine.end)}};
        block.set_zero(), block.place_at(top, col);
        add_product(block, tile, L, L, {0, depth});
        for (Index j = col; j < tile.cols.end; ++j) {
          Index row = top;
          for (; row + kPanel <= tile.rows.end; row += kPanel)
            G.col(j).segment<kPanel>(row) = Eigen::Map<const PanelColumn>(block.at(row, j));
          for (; row < tile.rows.end; ++row) G(row, j) = block(row, j);
        }
      }
    }
  });
}

Matrix flow_samples(const PrincipalPairs& pairs, VectorView times) {
  const Index d = pairs.angles.size();
  Matrix Phi(pairs.S.rows(), times.size() * d);
  for (Index step = 0; step < times.size(); ++step) {
    for (Index i = 0; i < d; ++i) {
      const double angle = pairs.angles[i], t = times[step];
      Phi.col(step * d + i) = (1 - t) * sinc((1 - t) * angle) / sinc(angle) * pairs.S.col(i) +
                              t * sinc(t * angle) / sinc(angle) * pairs.T.col(i);
    }
  }
  return Phi;
}
}  // namespace kernfold
