#include "gp/drift.hpp"

namespace kernfold {
namespace {
constexpr double kNothing = 1e-17;
}

Drift::Drift(VectorView times) {
  const Index n = times.size(), size = padded(n);
  times_.setConstant(size, times[n - 1]);
  times_.head(n) = times;
  decays_ = (times_.head(size - 1) - times_.tail(size - 1)).exp();
  require(times.allFinite() && (decays_ <= 1).all(), "Times must be finite and never decrease.");
  blocks_.resize(kPanel, size);
  for (Index j = 0; j < size; ++j)
    blocks_.col(j) = (-(times_.segment<kPanel>(j - j % kPanel) - times_[j]).abs()).exp();
}

// Left of the diagonal, each column of a panel is a multiple of the next.
template <class Visit>
void Drift::for_each_column(Tile tile, Visit visit) const {
  for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel) {
    for (Index j = row; j < std::min(row + kPanel, tile.cols.end); ++j)
      visit(row, j, blocks_.col(j));
    const Index last = std::min(row, tile.cols.end) - 1;
    if (last < tile.cols.begin) continue;
    double factor = std::exp(times_[last] - times_[row]);
    for (Index j = last; factor > kNothing; factor *= decays_[--j]) {
      visit(row, j, factor * blocks_.col(row));
      if (j == tile.cols.begin) break;
    }
  }
}

void Drift::add_to(PanelMatrix& K, Tile tile, double variance) const {
  for_each_column(tile, [&](Index row, Index j, const PanelColumn& column) {
    Eigen::Map<PanelColumn>(K.at(row, j)) += variance * column;
  });
}

double Drift::weigh(const PanelMatrix& W, Tile tile) const {
  PanelColumn sums = PanelColumn::Zero();
  for_each_column(tile, [&](Index row, Index j, const PanelColumn& column) {
    sums += Eigen::Map<const PanelColumn>(W.at(row, j)) * column;
  });
  return sums.sum();
}
}  // namespace kernfold
