// Terms that are linear in each input.
#include "gp/covariance/term.hpp"

namespace kernfold {
namespace {
// sum_q w_q x_q z_q, with a weight for each dimension or one in all.
struct Linear final : Term {
  explicit Linear(Index weights) : Term(weights, weights > 1 ? weights : 0) {
    require(weights > 0, "A linear kernel needs at least one weight.");
  }

  void add_value(const Patch& patch, const double* p, double scale, Strip K) const override {
    for (Index q = 0; q < patch.X.cols(); ++q) {
      const PanelColumn x = scale * p[size > 1 ? q : 0] * patch.x(q);
      const auto z = patch.z(q);
      for (Index j = 0; j < K.cols(); ++j) K.col(j) += x * z[j];
    }
  }

  double add_gradient(const Patch& patch, const double* p, double scale, ConstStrip W,
                      PatchGradient gradient) const override {
    double total = 0;
    for (Index q = 0; q < patch.X.cols(); ++q) {
      const Index own = size > 1 ? q : 0;
      const double weight = scale * p[own];
      const PanelColumn x = weight * patch.x(q);
      const auto z = patch.z(q);
      PanelColumn Wz = PanelColumn::Zero();
      for (Index j = 0; j < W.cols(); ++j) Wz += W.col(j) * z[j];
      if (gradient.dX) gradient.dX->col(q).segment<kPanel>(patch.row).array() += weight * Wz;
      if (gradient.dZ)
        for (Index j = 0; j < W.cols(); ++j)
          (*gradient.dZ)(patch.cols.begin + j, q) += (W.col(j) * x).sum();
      const double part = (x * Wz).sum();
      gradient.d_log_parameters[own] += part;
      total += part;
    }
    return total;
  }
};

// sigma_0^2 + x'z
struct DotProduct final : Term {
  DotProduct() : Term(1, 0) {}

  void add_value(const Patch& patch, const double* p, double scale, Strip K) const override {
    K += scale * p[0] * p[0];
    linear.add_value(patch, &kUnitWeight, scale, K);
  }

  double add_gradient(const Patch& patch, const double* p, double scale, ConstStrip W,
                      PatchGradient gradient) const override {
    const double offset = scale * p[0] * p[0] * W.sum();
    gradient.d_log_parameters[0] += 2 * offset;
    double unused = 0;
    return offset +
           linear.add_gradient(patch, &kUnitWeight, scale, W, {&unused, gradient.dX, gradient.dZ});
  }

  static constexpr double kUnitWeight = 1;
  const Linear linear{1};
};

const Registered<Term> linear("linear_term", construct<Term, Linear, Index>);
const Registered<Term> dot_product("dot_product_term", construct<Term, DotProduct>);
}  // namespace
}  // namespace kernfold
