// The radial covariance functions, as scikit-learn defines them.
#include <cmath>

#include "gp/covariance/radial.hpp"
#include "linalg/exponential.hpp"

namespace kernfold {
namespace {
struct Rbf final : RadialTerm {
  explicit Rbf(Index scales) : RadialTerm(scales, false) {}
  void profile(const PatchArray& r2, double, PatchArray& k, Slopes* slopes) const override {
    k = (-0.5 * r2).unaryExpr(Exponential());
    if (slopes) slopes->by_r2 = -0.5 * k;
  }
};

// nu = 1/2, 3/2 or 5/2: a polynomial in s = sqrt(2 nu r2), times exp(-s).
struct HalfIntegerMatern final : RadialTerm {
  HalfIntegerMatern(Index scales, double nu) : RadialTerm(scales, false), nu(nu) {}
  [[gnu::flatten]] void profile(const PatchArray& r2, double, PatchArray& k,
                                Slopes* slopes) const override {
    const Index width = r2.cols();
    k.resize(kPanel, width);
    if (slopes) slopes->by_r2.resize(kPanel, width);
    const double order = nu;
    // Two short loops, because one long chain of operations would leave the processor waiting.
    const PatchArray roots = (2 * order * r2).unaryExpr(SquareRoot());
    for (Index j = 0; j < width; ++j) {
      const PanelColumn s = roots.col(j);
      const PanelColumn decay = (-s).unaryExpr(Exponential());
      if (order == 0.5) {
        k.col(j) = decay;
        if (slopes) slopes->by_r2.col(j) = (s > 0).select(-0.5 * decay / s, 0.0);
      } else if (order == 1.5) {
        k.col(j) = (1 + s) * decay;
        if (slopes) slopes->by_r2.col(j) = -1.5 * decay;
      } else {
        k.col(j) = (1 + s + (5.0 / 3) * r2.col(j)) * decay;
        if (slopes) slopes->by_r2.col(j) = (-5.0 / 6) * (1 + s) * decay;
      }
    }
  }
  const double nu;
};

// Any nu, as a mixture of RBFs: k = E exp(-nu r2 / (2 u)) for u ~ Gamma(nu). The trapezoid rule in
// log u converges geometrically, runs in vector registers, and cannot overflow as the textbook
// product s^nu K_nu(s) does.
struct Matern final : RadialTerm {
  Matern(Index scales, double nu) : RadialTerm(scales, false) {
    // t = log(u / nu) has log density nu (t - expm1(t)) + constant; follow it down to e^-36.
    const auto log_weight = [nu](double t) { return nu * (t - std::expm1(t)); };
    const double step = 0.26 / std::sqrt(1 + nu / 7.5);
    Index below = 0, above = 0;
    while (log_weight(-step * below) > -36) ++below;
    while (log_weight(step * above) > -36) ++above;
    const Eigen::ArrayXd t =
        Eigen::ArrayXd::LinSpaced(below + above + 1, -step * below, step * above);
    weights = t.unaryExpr([&](double at) { return std::exp(log_weight(at)); });
    weights /= weights.sum();
    rates = -0.5 * (-t).min(700.0).exp();
  }
  void profile(const PatchArray& r2, double, PatchArray& k, Slopes* slopes) const override {
    k = (r2 > 0).select(0.0, PatchArray::Ones(kPanel, r2.cols()));
    if (slopes) slopes->by_r2.setZero(kPanel, r2.cols());
    // Equal points are done, which lets the steepest RBFs be left out.
    const PatchArray apart = (r2 > 0).select(r2, 1e300);
    const double nearest = apart.minCoeff();
    for (Index i = rates.size() - 1; i >= 0 && rates[i] * nearest > -50; --i) {
      const PatchArray part = weights[i] * (rates[i] * apart).unaryExpr(Exponential());
      k += part;
      if (slopes) slopes->by_r2 += rates[i] * part;
    }
  }
  Eigen::ArrayXd weights, rates;
};

// (1 + r2 / (2 alpha))^-alpha
struct RationalQuadratic final : RadialTerm {
  RationalQuadratic() : RadialTerm(1, true) {}
  void profile(const PatchArray& r2, double alpha, PatchArray& k, Slopes* slopes) const override {
    const PatchArray excess = r2 * (0.5 / alpha);
    const PatchArray log_k = -alpha * excess.log1p();
    k = log_k.unaryExpr(Exponential());
    if (!slopes) return;
    slopes->by_r2 = -0.5 * k / (1 + excess);
    slopes->by_log_shape = k * log_k - r2 * slopes->by_r2;
  }
};

// exp(-2 sin^2(pi r) / length^2), where the scale inside r is the period.
struct Periodic final : RadialTerm {
  Periodic() : RadialTerm(1, true) {}
  void profile(const PatchArray& r2, double length, PatchArray& k, Slopes* slopes) const override {
    constexpr double pi = EIGEN_PI;
    const double rate = -2 / (length * length);
    const PatchArray r = r2.sqrt();
    const PatchArray angle = pi * (r - r.rint());
    const PatchArray sine = angle.sin();
    k = (rate * sine.square()).unaryExpr(Exponential());
    if (!slopes) return;
    slopes->by_r2 = (r > 0).select(rate * pi * k * sine * angle.cos() / r, 0.0);
    slopes->by_log_shape = -2 * rate * k * sine.square();
  }
};

TermPointer matern_term(Index scales, double nu) {
  require(nu >= 1e-3, "The nu of a Matern kernel must be at least 0.001.");
  if (nu > 1e15) return std::make_shared<Rbf>(scales);  // Equal to rounding.
  if (nu == 0.5 || nu == 1.5 || nu == 2.5) return std::make_shared<HalfIntegerMatern>(scales, nu);
  return std::make_shared<Matern>(scales, nu);
}

const Registered<Term> rbf("rbf_term", construct<Term, Rbf, Index>);
const Registered<Term> matern("matern_term", matern_term);
const Registered<Term> rational("rational_quadratic_term", construct<Term, RationalQuadratic>);
const Registered<Term> periodic("periodic_term", construct<Term, Periodic>);
}  // namespace
}  // namespace kernfold
