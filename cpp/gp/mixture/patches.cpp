#include "gp/mixture/patches.hpp"

#include <cmath>
#include <limits>

#include "gp/gaussian.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr Index kRowsPerTask = 64, kPatchesPerPass = 256;
constexpr double kNegligible = -30;  // The log of a patch's density over the largest.
}  // namespace

// By Woodbury's identity, with F F' + variance I = L L' over the observed columns. Every array
// has a row for each patch, so the small factorisations run in vector lanes.
class PatchMixture::Worker {
 public:
  explicit Worker(const PatchMixture& mixture)
      : p_(mixture),
        q_(mixture.q_),
        d_(mixture.means_.cols()),
        L_(mixture.means_.rows(), q_ * q_),
        pass_(kPatchesPerPass, q_ + 2),
        values_(mixture.means_.rows()),
        rates_(0.5 / mixture.variances_.array()) {}

  // The log of each patch's weighted density.
  const Eigen::ArrayXd& score(const double* y) {
    next_.clear();
    for (Index j = 0; j < d_; ++j)
      if (!std::isnan(y[j])) next_.push_back(j);
    if (peaks_.size() == 0 || next_ != seen_) factor();
    for (Index k = 0; k < count_pieces(values_.size(), kPatchesPerPass); ++k)
      evaluate(y, piece(k, kPatchesPerPass, values_.size()));
    return values_;
  }

 private:
  auto span(Index a, Index j) const { return p_.spans_.col(a * d_ + j).array(); }

  // The diagonal of L is kept as reciprocals.
  void factor() {
    seen_ = next_;
    const auto variances = p_.variances_.array();
    const double count = seen_.size();
    peaks_ = p_.log_weights_.array() - (count * kLogTwoPi + (count - q_) * variances.log()) / 2;
    for (Index a = 0; a < q_; ++a)
      for (Index b = 0; b <= a; ++b) {
        auto entry = L_.col(a * q_ + b);
        entry.setZero();
        for (Index j : seen_) entry += span(a, j) * span(b, j);
        for (Index k = 0; k < b; ++k) entry -= L_.col(a * q_ + k) * L_.col(b * q_ + k);
        if (b < a) {
          entry *= L_.col(b * q_ + b);
        } else {
          entry = (entry.max(0) + variances).sqrt().inverse();
          peaks_ += entry.log();
        }
      }
  }

  void evaluate(const double* y, Range range) {
    const auto part = [&](auto&& column) { return column.segment(range.begin, range.size()); };
    const auto work = [&](Index k) { return pass_.col(k).head(range.size()); };
    auto residual = work(q_), misfit = work(q_ + 1);
    pass_.setZero();
    for (Index j : seen_) {
      residual = y[j] - part(p_.means_.col(j)).array();
      misfit += residual.square();
      for (Index a = 0; a < q_; ++a) work(a) += residual * part(p_.spans_.col(a * d_ + j)).array();
    }
    for (Index a = 0; a < q_; ++a) {
      for (Index k = 0; k < a; ++k) work(a) -= part(L_.col(a * q_ + k)) * work(k);
      work(a) *= part(L_.col(a * q_ + a));
      misfit -= work(a).square();
    }
    part(values_) = part(peaks_) - misfit.max(0) * part(rates_);
  }

  const PatchMixture& p_;
  Index q_, d_;
  Eigen::ArrayXXd L_, pass_;
  Eigen::ArrayXd values_, rates_, peaks_;
  std::vector<Index> seen_, next_;
};

PatchMixture::PatchMixture(Matrix means, Matrix spans, Vector variances, Vector log_weights,
                           std::vector<Index> ends)
    : means_(std::move(means)),
      spans_(std::move(spans)),
      variances_(std::move(variances)),
      log_weights_(std::move(log_weights)),
      ends_(std::move(ends)) {
  const Index m = means_.rows();
  require(means_.size() > 0 && spans_.rows() == m && spans_.cols() % means_.cols() == 0 &&
              variances_.size() == m && log_weights_.size() == m && (variances_.array() > 0).all(),
          "Each patch needs a mean, a span, a positive variance and a weight.");
  require(!ends_.empty() && ends_.front() > 0 && ends_.back() == m &&
              std::adjacent_find(ends_.begin(), ends_.end(), std::greater_equal()) == ends_.end(),
          "The groups must cover the patches, and none may be empty.");
  q_ = spans_.cols() / means_.cols();
}

template <class Visit>
void PatchMixture::for_each_row(RowMatrixView Y, Visit visit) const {
  require(Y.cols() == means_.cols(), "The rows must be as wide as the patches.");
  const int threads = threads_for(1.0 * Y.rows() * means_.rows() * (30 + 2 * spans_.cols()));
  std::vector<Worker> workers(threads, Worker(*this));
  parallel_for(count_pieces(Y.rows(), kRowsPerTask), threads, [&](Index task, int thread) {
    const Range rows = piece(task, kRowsPerTask, Y.rows());
    for (Index i = rows.begin; i < rows.end; ++i) visit(i, workers[thread].score(Y.row(i).data()));
  });
}

RowMatrix PatchMixture::log_densities(RowMatrixView Y) const {
  RowMatrix result(Y.rows(), ends_.size());
  for_each_row(Y, [&](Index i, const Eigen::ArrayXd& values) {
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
  for_each_row(Y, [&](Index i, const Eigen::ArrayXd& values) { values.maxCoeff(&result[i]); });
  return result;
}
}  // namespace kernfold
