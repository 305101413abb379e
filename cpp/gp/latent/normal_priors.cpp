// The priors that know nothing about the rows.
#include <cmath>

#include "gp/latent/prior.hpp"
#include "gp/registry.hpp"

namespace kernfold {
namespace {
struct Normal final : LatentPrior {
  double evaluate(RowMatrixView X, RowMatrix& dX) const override {
    dX -= X;
    return -0.5 * X.squaredNorm();
  }
};

// The normal prior on the directions of X's columns, with their lengths held near sqrt(n). With a
// plain normal prior, a kernel that can absorb the latents' scale lets them shrink without end.
struct UnitScale final : LatentPrior {
  double evaluate(RowMatrixView X, RowMatrix& dX) const override {
    double value = 0;
    for (Index q = 0; q < X.cols(); ++q) {
      const double variance = X.col(q).squaredNorm() / X.rows();
      value += 0.5 * X.rows() * (std::log(variance) - variance);
      dX.col(q) += (1 / variance - 1) * X.col(q);
    }
    return value;
  }
};

const Registered<LatentPrior> normal("NormalPrior", construct<LatentPrior, Normal>);
const Registered<LatentPrior> unit_scale("UnitScalePrior", construct<LatentPrior, UnitScale>);
}  // namespace
}  // namespace kernfold
