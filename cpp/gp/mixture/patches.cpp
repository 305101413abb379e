#include "gp/mixture/patches.hpp"

#include <cmath>
#include <numeric>

#include "gp/gaussian.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr double kNegligible = -30;  // The log of a patch's density over the largest.

using Column = Eigen::Map<PanelColumn>;

// The rows from `first` on that have the same gaps as it. Sets the columns that they have.
Range like_rows(RowMatrixView Y, Index first, Index end, std::vector<Index>& seen) {
  seen.clear();
  for (Index j = 0; j < Y.cols(); ++j)
    if (!std::isnan(Y(first, j))) seen.push_back(j);
  Index last = first + 1;
  while (last < end && (Y.row(last).array().isNaN() == Y.row(first).array().isNaN()).all()) ++last;
  return {first, last};
}
}  // namespace

PatchMixture::PatchMixture(RowMatrixView means, RowMatrixView spans, Vector variances,
                           Vector log_weights, std::vector<Index> ends)
    : m_(means.rows()), d_(means.cols()), ends_(std::move(ends)) {
  require(means.size() > 0 && spans.rows() == m_ && spans.cols() % d_ == 0 &&
              variances.size() == m_ && log_weights.size() == m_ && (variances.array() > 0).all(),
          "Each patch needs a mean, a span, a positive variance and a weight.");
  require(!ends_.empty() && ends_.front() > 0 && ends_.back() == m_ &&
              std::adjacent_find(ends_.begin(), ends_.end(), std::greater_equal()) == ends_.end(),
          "The groups must cover the patches, and none may be empty.");
  q_ = spans.cols() / d_;
  shapes_.resize(m_, (q_ + 1) * d_);
  for (Index i = 0; i < m_; ++i) {
    check_interrupt();
    for (Index j = 0; j < spans.cols(); ++j) shapes_(i, j) = spans(i, j);
    for (Index j = 0; j < d_; ++j) shapes_(i, q_ * d_ + j) = means(i, j);
  }
  variances_.setOnes(padded(m_)).head(m_) = variances;
  log_weights_.setZero(padded(m_)).head(m_) = log_weights;
  std::vector<Index> all(d_);
  std::iota(all.begin(), all.end(), 0);
  fill_terms(all, complete_);
}

// By Woodbury's identity, with F F' + variance I = L L' over the observed columns. The diagonal of
// L is kept as reciprocals. A lane of each vector is a patch, so the small factorisations run in
// step.
void PatchMixture::fill_terms(const std::vector<Index>& seen, PanelMatrix& terms) const {
  terms.resize(m_, rate_at() + 1);
  const double count = seen.size();
  for (Index panel = 0; panel < m_; panel += kPanel) {
    const ConstStrip shape = shapes_.strip(panel, {0, (q_ + 1) * d_});
    Strip own = terms.strip(panel, {0, rate_at() + 1});
    const auto dot = [&](Index a, Index b) {
      PanelColumn sum = PanelColumn::Zero();
      for (Index j : seen) sum += shape.col(a * d_ + j) * shape.col(b * d_ + j);
      return sum;
    };
    const PanelColumn variances = variances_.segment<kPanel>(panel);
    own.col(rate_at()) = 0.5 / variances;
    own.col(peak_at()) = log_weights_.segment<kPanel>(panel).array() -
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
}

// The log weighted densities of one panel of patches, at rows y that have zeros for their gaps.
// Expanding |y - mean|^2 makes the work a matrix product. `work` holds q kPanel Rows numbers.
template <Index Rows>
void PatchMixture::score(Index panel, const PanelMatrix& terms, const double* y,
                         const double* squares, double* work, double* values) const {
  const ConstStrip own = terms.strip(panel, {0, rate_at() + 1});
  const Index d = d_, q = q_, stride = padded(m_);
  for (Index a = 0; a <= q; ++a) {
    const ConstStrip shape = shapes_.strip(panel, {a * d, (a + 1) * d});
    PanelColumn sums[Rows];
#pragma GCC unroll 8
    for (Index r = 0; r < Rows; ++r) sums[r].setZero();
    for (Index j = 0; j < d; ++j) {
      const PanelColumn column = shape.col(j);
#pragma GCC unroll 8
      for (Index r = 0; r < Rows; ++r) sums[r] += column * y[r * d + j];
    }
    const PanelColumn shift = own.col(shift_at(a));
#pragma GCC unroll 8
    for (Index r = 0; r < Rows; ++r) {
      const auto whitened = [&](Index k) { return Column(work + (k * Rows + r) * kPanel); };
      if (a < q) {
        PanelColumn rest = sums[r] - shift;
        for (Index k = 0; k < a; ++k) rest -= own.col(factor_at(a, k)) * whitened(k);
        whitened(a) = rest * own.col(factor_at(a, a));
      } else {
        PanelColumn misfit = shift - 2 * sums[r] + squares[r];
        for (Index k = 0; k < q; ++k) misfit -= whitened(k).square();
        Column(values + r * stride + panel) =
            own.col(peak_at()) - misfit.max(0) * own.col(rate_at());
      }
    }
  }
}

template <class Visit>
void PatchMixture::for_each_row(RowMatrixView Y, Visit visit) const {
  require(Y.cols() == d_, "The rows must be as wide as the patches.");
  struct Workspace {
    PanelMatrix terms;
    std::vector<Index> seen, factored;
    RowMatrix rows;
    Eigen::ArrayXXd values;
    Vector squares, work;
  };
  const int threads = threads_for(1.0 * Y.rows() * m_ * (30 + 2 * shapes_.cols()));
  std::vector<Workspace> workspaces(threads);
  // A task reads every patch once. Wide patches outgrow the cache, so more rows must share a pass.
  const Index batch = std::min<Index>(Y.rows(), d_ > 32 && Y.rows() >= 64 * threads ? 64 : 16);
  if (batch == 0) return;
  parallel_for(count_pieces(Y.rows(), batch), threads, [&](Index task, int thread) {
    Workspace& w = workspaces[thread];
    w.values.resize(padded(m_), batch);
    w.work.resize(q_ * kPanel * kRegisterColumns);
    const Range all = piece(task, batch, Y.rows());
    for (Index first = all.begin; first < all.end;) {
      check_interrupt();
      const Index count = like_rows(Y, first, all.end, w.seen).size();
      const bool complete = static_cast<Index>(w.seen.size()) == d_;
      if (!complete && (w.terms.rows() == 0 || w.seen != w.factored))
        fill_terms(w.factored = w.seen, w.terms);
      const PanelMatrix& terms = complete ? complete_ : w.terms;
      w.rows = Y.middleRows(first, count).unaryExpr([](double y) { return std::isnan(y) ? 0 : y; });
      w.squares.setZero(count);
      for (Index r = 0; r < count; ++r)
        for (Index j : w.seen) w.squares[r] += w.rows(r, j) * w.rows(r, j);
      for (Index panel = 0; panel < m_; panel += kPanel)
        for (Index r = 0, step; r < count; r += step) {
          step = r + kRegisterColumns <= count ? kRegisterColumns : 1;
          const auto some = step > 1 ? &PatchMixture::score<kRegisterColumns>  //
                                     : &PatchMixture::score<1>;
          (this->*some)(panel, terms, &w.rows(r, 0), &w.squares[r], w.work.data(), &w.values(0, r));
        }
      for (Index r = 0; r < count; ++r) visit(first++, w.values.col(r).head(m_));
    }
  });
}

RowMatrix PatchMixture::log_densities(RowMatrixView Y) const {
  RowMatrix result(Y.rows(), ends_.size());
  for_each_row(Y, [&](Index i, const auto& values) {
    for (Index g = 0, begin = 0; g < result.cols(); begin = ends_[g++]) {
      const auto group = values.segment(begin, ends_[g] - begin);
      const double largest = group.maxCoeff();
      result(i, g) = largest + std::log((group - largest).max(kNegligible).exp().sum());
    }
  });
  return result;
}

std::vector<Index> PatchMixture::likeliest(RowMatrixView Y) const {
  std::vector<Index> result(Y.rows());
  for_each_row(Y, [&](Index i, const auto& values) {
    const double* first = values.data();
    result[i] = std::find(first, first + m_ - 1, values.maxCoeff()) - first;
  });
  return result;
}
}  // namespace kernfold
