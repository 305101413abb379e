#include "gp/latent/anchors.hpp"

#include <limits>

namespace kernfold {
Anchors::Anchors(const Posterior& posterior, RowMatrixView latents) : latents_(latents) {
  require(latents.size() > 0, "Placing rows needs anchors.");
  const RowMatrix mean = posterior.predict(latents, false).mean;
  Matrix terms(mean.rows(), 2 * mean.cols());
  terms << mean, mean.cwiseAbs2();
  terms_ = PanelMatrix(terms);
  spacing_ = 0.005 * (latents_.rowwise() - latents_.colwise().mean()).squaredNorm() / mean.rows();
}

std::vector<std::vector<Index>> Anchors::choose(RowMatrixView Y, Index count) const {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Index n = latents_.rows();
  // Squared distances to the anchors' predictions over each row's observed columns, less |y|^2.
  Matrix dense(Y.rows(), 2 * Y.cols());
  dense << Y.array().isNaN().select(0, -2 * Y), (!Y.array().isNaN()).cast<double>();
  const PanelMatrix factors(dense);
  PanelMatrix sums(n, kPanel);
  Eigen::ArrayXd all(sums.rows()), apart(n);
  auto distance = all.head(n);

  std::vector<std::vector<Index>> chosen(Y.rows());
  for (Index row = 0; row < Y.rows(); ++row) {
    if (row % kPanel == 0) {
      sums.place_at(0, row);
      sums.set_zero();
      add_product(sums, {{0, sums.rows()}, {row, row + kPanel}}, terms_, factors,
                  {0, dense.cols()});
    }
    for (Index i = 0; i < n; i += kPanel) all.segment<kPanel>(i) = sums.strip(i, {row, row + 1});
    for (Index start = 0; start < count; ++start) {
      const double least = distance.minCoeff();
      if (!(least < kInfinity) && start > 0) break;
      const Index best = (std::find(all.data(), all.data() + n, least) - all.data()) % n;
      chosen[row].push_back(best);
      if (start + 1 == count) break;
      apart.setZero();
      for (Index q = 0; q < latents_.cols(); ++q)
        apart += (latents_.col(q).array() - latents_(best, q)).square();
      distance = (apart > spacing_).select(distance, kInfinity);
    }
  }
  return chosen;
}
}  // namespace kernfold
