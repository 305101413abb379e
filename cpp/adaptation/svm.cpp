#include "adaptation/svm.hpp"

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr double kBarred = 1e100;

// Skips whole runs by their maxima, which vectorise where a search for a position does not.
Index position_of_largest(const Eigen::ArrayXd& values) {
  constexpr Index kRun = 32;
  Index best = 0;
  double largest = -2 * kBarred;
  for (Index first = 0; first < values.size(); first += kRun) {
    const Index count = std::min(kRun, values.size() - first);
    const double top =
        count == kRun ? values.segment<kRun>(first).maxCoeff() : values.tail(count).maxCoeff();
    if (top > largest) largest = top, best = first;
  }
  while (best + 1 < values.size() && values[best] != largest) ++best;
  return best;
}
}  // namespace

// Sequential minimal optimisation, with the second-order choice of pairs of Fan et al. (2005).
SvmSolution solve_svm(const Matrix& K, VectorView signs, VectorView costs, VectorView fitted,
                      double tolerance, Eigen::Ref<Vector> v) {
  using Array = Eigen::ArrayXd;
  const Index n = K.rows();
  const Array low = (signs.array() * costs.array()).min(0), high = low + costs.array();
  const Array diagonal = K.diagonal();
  const double flattest = 1e-12 * diagonal.mean() + 1e-100;
  Array slope = signs - fitted, scratch(n), cannot_rise(n), cannot_fall(n);
  const auto mark = [&](Index i) {
    cannot_rise[i] = v[i] < high[i] ? 0 : kBarred, cannot_fall[i] = v[i] > low[i] ? 0 : kBarred;
  };
  for (Index i = 0; i < n; ++i) mark(i);
  for (Index step = 0;; ++step) {
    if (step % 256 == 0) check_interrupt();
    const Index i = position_of_largest(scratch = slope - cannot_rise);
    const double top = scratch[i], bottom = (slope + cannot_fall).minCoeff();
    const bool converged = top - bottom <= 2 * tolerance;
    if (converged || step > 1'000'000) return {(top + bottom) / 2, converged};

    const auto curvature = (diagonal + diagonal[i] - 2 * K.col(i).array()).max(flattest);
    const Index j =
        position_of_largest(scratch = (top - slope - cannot_fall).max(0).square() / curvature);
    const double rise = high[i] - v[i], fall = v[j] - low[j];
    const double change = std::min({(top - slope[j]) / curvature[j], rise, fall});
    v[i] = change == rise ? high[i] : v[i] + change;
    v[j] = change == fall ? low[j] : v[j] - change;
    mark(i), mark(j);
    slope -= change * (K.col(i) - K.col(j)).array();
  }
}
}  // namespace kernfold
