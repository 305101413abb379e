#include "gp/mixture/patches.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "gp/gaussian.hpp"
#include "gp/mixture/neighbourhoods.hpp"
#include "linalg/exponential.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr double kNegligible = 36;  // Nats below the largest term of a sum: its last bit.
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Index kRows = 4;  // Those that meet a panel at once.

using Column = Eigen::Map<PanelColumn>;

// sums[r] is the sum of term(A's column j, y[r][j]) over the columns `seen`.
template <class Term>
EIGEN_ALWAYS_INLINE void accumulate(ConstStrip A, const std::vector<Index>& seen,
                                    const double* const* y, PanelColumn* sums, Term term) {
#pragma GCC unroll 4
  for (Index r = 0; r < kRows; ++r) sums[r].setZero();
  for (Index j : seen) {
    const PanelColumn column = A.col(j);
#pragma GCC unroll 4
    for (Index r = 0; r < kRows; ++r) sums[r] += term(column, y[r][j]);
  }
}
}  // namespace

// Consecutive rows with the same gaps, and one thread's workspace for them.
struct PatchMixture::Run {
  // Takes as many of these rows as are like the first.
  void start(RowMatrixView Y, Range some) {
    seen.clear(), y.clear();
    for (Index j = 0; j < Y.cols(); ++j)
      if (!std::isnan(Y(some.begin, j))) seen.push_back(j);
    const auto gaps = Y.row(some.begin).array().isNaN();
    for (Index i = some.begin; i < some.end && (Y.row(i).array().isNaN() == gaps).all(); ++i)
      y.push_back(Y.row(i).data());
    count = y.size();
    y.resize(count_pieces(count, kRows) * kRows, y.back());
    squares.setZero(count);
    for (Index r = 0; r < count; ++r)
      for (Index j : seen) squares[r] += y[r][j] * y[r][j];
  }

  Index count;
  std::vector<Index> seen, near;
  std::vector<const double*> y;
  Eigen::ArrayXd squares, floors;  // A patch below its row's floor does not matter.
  Eigen::ArrayXXd ceilings;        // (panels, rows): no patch of the panel is above it.
  Eigen::ArrayXd terms, whitened;
  PanelColumn values[kRows];
};

PatchMixture::PatchMixture(RowMatrixView means, RowMatrixView spans, VectorView variances,
                           VectorView log_weights, const std::vector<Index>& groups)
    : d_(means.cols()), q_(spans.cols() / std::max<Index>(d_, 1)) {
  const Index m = groups.size();
  require(means.size() > 0 && means.rows() == m && spans.rows() == m && spans.cols() == q_ * d_ &&
              variances.size() == m && log_weights.size() == m && (variances.array() > 0).all() &&
              means.allFinite(),
          "Each patch needs a finite mean, a span, a positive variance, a weight and a group.");
  std::map<Index, std::vector<Index>, std::greater<>> members;
  for (Index i = 0; i < m; ++i) members[groups[i]].push_back(i);
  std::vector<double> weights;
  for (auto& [group, own] : members) {
    order_by_neighbourhood(means, kPanel, own);
    for (Index i : own) patches_.push_back(i), weights.push_back(log_weights[i]);
    patches_.resize(padded(patches_.size()), own.back());  // Repeats, which have no weight.
    weights.resize(patches_.size(), -kInfinity);
    groups_.resize(patches_.size() / kPanel, group);
    if (group >= 0) grouped_ = groups_.size();
  }
  const Index lanes = patches_.size(), panels = groups_.size();
  variances_ = variances(patches_);
  log_weights_ = Eigen::Map<Eigen::ArrayXd>(weights.data(), lanes);
  shapes_.resize(lanes, (q_ + 1) * d_);
  complete_.resize(lanes, rate_at() + 1);
  pivots_ = PanelMatrix(panels, d_);
  radii_.setZero(panels);
  above_ = below_ = {radii_, radii_, radii_};
  std::vector<Index> all(d_);
  std::iota(all.begin(), all.end(), 0);
  parallel_for(panels, threads_for(20.0 * lanes * shapes_.cols()), [&](Index panel, int) {
    enclose(panel, means, spans);
    fill_terms(panel, all, complete_.at(panel * kPanel, 0));
  });
}

// Copies a panel's patches in, and bounds them. Over any of the columns, a covariance's eigenvalues
// lie between the variance and that plus |F|^2, and all but q are the variance.
void PatchMixture::enclose(Index panel, RowMatrixView means, RowMatrixView spans) {
  const Index first = panel * kPanel;
  const auto pivot = means.row(patches_[first]);
  Strip shape = shapes_.strip(first, {0, (q_ + 1) * d_});
  const PanelColumn least = variances_.segment<kPanel>(first);
  PanelColumn most = least;
  for (Index lane = 0; lane < kPanel; ++lane) {
    const Index i = patches_[first + lane];
    shape.row(lane).head(q_ * d_) = spans.row(i), shape.row(lane).tail(d_) = means.row(i);
    most[lane] += spans.row(i).squaredNorm();
    radii_[panel] = std::max(radii_[panel], (means.row(i) - pivot).norm());
  }
  for (Index j = 0; j < d_; ++j) pivots_(panel, j) = pivot[j];
  above_.peak[panel] = log_weights_.segment<kPanel>(first).maxCoeff();
  above_.slope[panel] = (kLogTwoPi + std::log(least.minCoeff())) / 2;
  above_.rate[panel] = 0.5 / most.maxCoeff();
  below_.peak[panel] = log_weights_[first] - q_ * std::log(most[0] / least[0]) / 2;
  below_.slope[panel] = (kLogTwoPi + std::log(least[0])) / 2;
  below_.rate[panel] = 0.5 / least[0];
}

// By Woodbury's identity, with F F' + variance I = L L' over the observed columns. The diagonal of
// L is kept as reciprocals. A lane of each vector is a patch, so the small factorisations run in
// step.
void PatchMixture::fill_terms(Index panel, const std::vector<Index>& seen, double* terms) const {
  const Index first = panel * kPanel;
  const double count = seen.size();
  const ConstStrip shape = shapes_.strip(first, {0, (q_ + 1) * d_});
  Strip own(terms, kPanel, rate_at() + 1);
  const auto dot = [&](Index a, Index b) {
    PanelColumn sum = PanelColumn::Zero();
    for (Index j : seen) sum += shape.col(a * d_ + j) * shape.col(b * d_ + j);
    return sum;
  };
  const PanelColumn variances = variances_.segment<kPanel>(first);
  own.col(rate_at()) = 0.5 / variances;
  own.col(peak_at()) = log_weights_.segment<kPanel>(first) -
                       (count * kLogTwoPi + (count - q_) * variances.log()) / 2;
  for (Index a = 0; a <= q_; ++a) own.col(shift_at(a)) = dot(a, q_);
  for (Index a = 0; a < q_; ++a)
    for (Index b = 0; b <= a; ++b) {
      PanelColumn entry = dot(a, b);
      for (Index k = 0; k < b; ++k) entry -= own.col(factor_at(a, k)) * own.col(factor_at(b, k));
      if (b < a) {
        own.col(factor_at(a, b)) = entry * own.col(factor_at(b, b));
      } else {
        own.col(factor_at(a, a)) = (entry.max(0) + variances).sqrt().inverse();
        own.col(peak_at()) += own.col(factor_at(a, a)).log();
      }
    }
}

// Sets the run's ceilings and floors, from its distances to the pivots of the first `panels`.
void PatchMixture::bound(Index panels, double margin, Run& run) const {
  run.ceilings.resize(padded(panels), run.y.size());
  for (Index first = 0; first < panels; first += kPanel)
    for (Index row = 0; row < run.count; row += kRows) {
      PanelColumn sums[kRows];
      accumulate(pivots_.strip(first, {0, d_}), run.seen, &run.y[row], sums,
                 [](const PanelColumn& pivot, double y) { return (pivot - y).square(); });
#pragma GCC unroll 4
      for (Index r = 0; r < kRows; ++r) Column(&run.ceilings(first, row + r)) = sums[r];
    }
  const auto at = [&, count = static_cast<double>(run.seen.size())](const Bells& b, auto squares) {
    return b.peak.head(panels) - count * b.slope.head(panels) - b.rate.head(panels) * squares;
  };
  run.floors.resize(run.count);
  for (Index r = 0; r < run.count; ++r) {
    auto column = run.ceilings.col(r).head(panels);
    const double reached = at(below_, column).maxCoeff();
    column = at(above_, (column.unaryExpr(SquareRoot()) - radii_.head(panels)).max(0).square());
    run.floors[r] = std::min(reached, column.maxCoeff()) - margin;  // Some panel must pass.
  }
}

// The log weighted densities of one panel at kRows of the run's rows. Expanding |y - mean|^2 makes
// the work a matrix product.
void PatchMixture::score(Index panel, const double* terms, const Index* rows, Run& run) const {
  const ConstStrip own(terms, kPanel, rate_at() + 1);
  const Index d = d_, q = q_;
  const double* y[kRows];
  for (Index r = 0; r < kRows; ++r) y[r] = run.y[rows[r]];
  for (Index a = 0; a <= q; ++a) {
    PanelColumn sums[kRows];
    accumulate(shapes_.strip(panel * kPanel, {a * d, (a + 1) * d}), run.seen, y, sums,
               [](const PanelColumn& shape, double y) { return shape * y; });
    const PanelColumn shift = own.col(shift_at(a));
#pragma GCC unroll 4
    for (Index r = 0; r < kRows; ++r) {
      const auto whitened = [&](Index k) {
        return Column(&run.whitened[(k * kRows + r) * kPanel]);
      };
      if (a < q) {
        PanelColumn rest = sums[r] - shift;
        for (Index k = 0; k < a; ++k) rest -= own.col(factor_at(a, k)) * whitened(k);
        whitened(a) = rest * own.col(factor_at(a, a));
      } else {
        PanelColumn misfit = shift - 2 * sums[r] + run.squares[rows[r]];
        for (Index k = 0; k < q; ++k) misfit -= whitened(k).square();
        run.values[r] = own.col(peak_at()) - misfit.max(0) * own.col(rate_at());
      }
    }
  }
}

// Calls visit(row, panel, values, their largest), in the panels' order, for at least those of the
// first `panels` that come within `margin` of the row's likeliest patch among them.
template <class Visit>
void PatchMixture::for_each_near(RowMatrixView Y, Index panels, double margin, Visit visit) const {
  require(Y.cols() == d_ && panels > 0, "The rows need patches, and must be as wide as those.");
  const double flops = Y.rows() * (panels * (200.0 + 8 * shapes_.cols()));
  const int threads = static_cast<int>(std::clamp<Index>(Y.rows() / kRows, 1, threads_for(flops)));
  std::vector<Run> runs(threads);
  // The rows of a task share each reading of a panel, which matters most if panels are large.
  const Index tasks = threads * count_pieces(Y.rows(), threads * (d_ > 32 ? 256 : 96));
  parallel_for(tasks, threads, [&](Index task, int thread) {
    Run& run = runs[thread];
    run.terms.resize((rate_at() + 1) * kPanel);
    run.whitened.resize(q_ * kRows * kPanel);
    const Index end = (task + 1) * Y.rows() / tasks;
    for (Index first = task * Y.rows() / tasks; first < end; first += run.count) {
      run.start(Y, {first, end});
      bound(panels, margin, run);
      run.near.resize(run.count + kRows);
      const bool complete = static_cast<Index>(run.seen.size()) == d_;
      for (Index panel = 0; panel < panels; ++panel) {
        if (panel % 64 == 0) check_interrupt();
        Index found = 0;
        for (Index r = 0; r < run.count; ++r)
          run.near[found] = r, found += run.ceilings(panel, r) >= run.floors[r];
        if (found == 0) continue;
        std::fill_n(&run.near[found], kRows, run.near[0]);
        if (!complete) fill_terms(panel, run.seen, run.terms.data());
        const double* terms = complete ? complete_.at(panel * kPanel, 0) : run.terms.data();
        for (Index k = 0; k < found; ++k) {
          if (k % kRows == 0) score(panel, terms, &run.near[k], run);
          const Index r = run.near[k];
          const double top = run.values[k % kRows].maxCoeff();
          run.floors[r] = std::max(run.floors[r], top - margin);
          visit(first + r, panel, run.values[k % kRows], top);
        }
      }
    }
  });
}

// Adds weighted densities to each group's column of `sums`, or else all to the first. Each row is
// in units of its likeliest patch's density, whose log is returned.
Vector PatchMixture::add_up(RowMatrixView Y, bool by_group, RowMatrix& sums) const {
  Vector units = Vector::Constant(Y.rows(), -kInfinity);
  const auto add = [&](Index i, Index panel, const PanelColumn& values, double top) {
    if (top < units[i] - kNegligible) return;
    if (top > units[i]) sums.row(i) *= std::exp(units[i] - top), units[i] = top;
    sums(i, by_group ? groups_[panel] : 0) += (values - units[i]).unaryExpr(Exponential()).sum();
  };
  for_each_near(Y, by_group ? grouped_ : groups_.size(), kNegligible, add);
  return units;
}

Vector PatchMixture::log_density(RowMatrixView Y) const {
  RowMatrix sums = RowMatrix::Zero(Y.rows(), 1);
  Vector logs = add_up(Y, false, sums);
  for (Index i = 0; i < Y.rows(); ++i) logs[i] += std::log(sums(i, 0));
  return logs;
}

RowMatrix PatchMixture::chances(RowMatrixView Y, Index count) const {
  require(count > groups_.front(), "Each group needs a column.");
  RowMatrix sums = RowMatrix::Zero(Y.rows(), count);
  add_up(Y, true, sums);
  for (auto row : sums.rowwise()) row /= row.sum();
  return sums;
}

Eigen::Array<Index, Eigen::Dynamic, 1> PatchMixture::likeliest(RowMatrixView Y) const {
  Eigen::Array<Index, Eigen::Dynamic, 1> result = decltype(result)::Zero(Y.rows());
  Vector best = Vector::Constant(Y.rows(), -kInfinity);
  for_each_near(Y, grouped_, 0, [&](Index i, Index panel, const PanelColumn& values, double top) {
    if (!(top > best[i])) return;
    const Index lane = std::find(values.begin(), values.end() - 1, top) - values.begin();
    best[i] = top, result[i] = patches_[panel * kPanel + lane];
  });
  return result;
}
}  // namespace kernfold
