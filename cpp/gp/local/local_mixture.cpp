#include "gp/local/local_mixture.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "gp/local/shapes.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
using local::kGroup, local::LaneArray, local::Lanes;

constexpr Index kRound = 2 * kGroup;  // Components between looks at whether to stop.
constexpr double kNegligible = 2e-3;  // A share of the density so far.
constexpr Index kWidestNarrow = 40;

double log_gamma(double x) {
  int sign;
  return lgamma_r(x, &sign);  // std::lgamma writes to a global.
}
}  // namespace

// One thread's workspace.
class LocalMixture::Worker {
 public:
  Worker(const LocalMixture& mixture, Index most, int moments, Conditional& result)
      : m_(mixture),
        cloud_(*mixture.cloud_),
        most_(most),
        moments_(moments),
        result_(result),
        query_(cloud_),
        reader_(mixture.shapes_->reader()) {}

  void condition(RowMatrixView Y, const RowNumbers& left_out, Range rows) {
    query_.load(Y.middleRows(rows.begin, rows.size()));
    for (Index i = rows.begin; i < rows.end; ++i) {
      if (Y.row(i).array().isNaN().all()) continue;
      check_interrupt();
      query_.turn_to(i - rows.begin, Y.row(i));
      add_components(left_out[i]);
      record(i, left_out[i]);
    }
  }

 private:
  void add_components(Index left_out) {
    const Index u = query_.unseen.size(), most = std::min(most_, cloud_.n - (left_out >= 0));
    const int moments = u > 0 ? moments_ : 0;
    const double nu = m_.degrees_of_freedom_, tail = nu + query_.seen.size();
    for (LaneArray* array : {&terms_.mean, &terms_.variance, &first_, &second_})
      array->setZero(kGroup, moments > 0 ? u : 0);
    ranking_.start(query_.excess, cloud_.n, left_out);
    top_ = -std::numeric_limits<double>::max(), total_ = 0;
    double before = 0;
    for (Index count = 0; count < most;) {
      local::Group group;
      Lanes weight;
      for (Index lane = 0; lane < kGroup; ++lane, ++count) {
        group[lane] = count < most ? ranking_.next() : group[0];
        weight[lane] = count < most ? m_.weights_[group[lane]] : 0;
      }
      reader_->condition(query_, group, left_out, moments, terms_);
      const Lanes logs = -0.5 * (tail * (1 + terms_.distance / nu).log() + terms_.log_determinant);
      if (const double top = logs.maxCoeff(); top > top_) {
        const double factor = std::exp(std::exchange(top_, top) - top);
        total_ *= factor, before *= factor, first_ *= factor, second_ *= factor;
      }
      weight *= (logs - top_).exp();
      total_ += weight.sum();
      const Lanes widening = (nu + terms_.distance) / (tail - 2);
      for (Index j = 0; j < first_.cols(); ++j) {
        const auto mean = terms_.mean.col(j);
        first_.col(j) += weight * mean;
        if (moments > 1)
          second_.col(j) += weight * (mean.square() + widening * terms_.variance.col(j));
      }
      if (count % kRound != 0) continue;
      if (total_ - std::exchange(before, total_) < kRound * kNegligible * total_) break;
    }
  }

  void record(Index i, Index left_out) {
    const double nu = m_.degrees_of_freedom_, s = query_.seen.size();
    const double all_weights = m_.all_weights_ - (left_out < 0 ? 0 : m_.weights_[left_out]);
    result_.log_density[i] = top_ + std::log(total_ / all_weights) + log_gamma((nu + s) / 2) -
                             log_gamma(nu / 2) - s / 2 * std::log(nu * double{EIGEN_PI}) -
                             query_.log_volume;
    for (Index j = 0; j < first_.cols(); ++j) {
      const Index column = query_.unseen[j];
      const double mean = first_.col(j).sum() / total_, scale = cloud_.scale[column];
      result_.mean(i, column) = cloud_.centre[column] + scale * mean;
      if (moments_ > 1)
        result_.variance(i, column) =
            scale * scale * std::max(0.0, second_.col(j).sum() / total_ - mean * mean);
    }
  }

  const LocalMixture& m_;
  const local::Cloud& cloud_;
  const Index most_;
  const int moments_;
  Conditional& result_;
  local::Query query_;
  local::Ranking ranking_;
  std::unique_ptr<local::Shapes::Reader> reader_;
  local::Terms terms_;
  double top_ = 0, total_ = 0;  // The sums are relative to exp(top_).
  LaneArray first_, second_;
};

LocalMixture::LocalMixture(RowMatrixView rows, Vector weights, Neighbours neighbours, Matrix shared,
                           Vector sizes, double spread, double own_share, double degrees_of_freedom)
    : weights_(std::move(weights)),
      degrees_of_freedom_(degrees_of_freedom),
      all_weights_(weights_.sum()) {
  const Index n = rows.rows(), d = rows.cols();
  require(n > 1 && d > 0 && rows.allFinite() && weights_.size() == n && sizes.size() == n &&
              neighbours.rows() == n && neighbours.cols() > 1 && neighbours.minCoeff() >= 0 &&
              neighbours.maxCoeff() < n && spread > 0,
          "A mixture needs a spread and two finite rows, each with a weight, a size and two "
          "neighbours.");
  require(shared.rows() == d && (shared.cols() == d || shared.cols() == 1),
          "The shared matrix must be as wide as the rows, or one column.");
  cloud_ = std::make_shared<local::Cloud>(rows, std::move(neighbours), shared, std::move(sizes),
                                          spread, own_share);
  const bool narrow = d <= kWidestNarrow;
  shapes_ = narrow ? local::narrow_shapes(cloud_) : local::wide_shapes(cloud_);
}

LocalMixture::Conditional LocalMixture::condition(RowMatrixView Y, const RowNumbers& left_out,
                                                  Index most, int moments) const {
  const Index m = Y.rows(), d = cloud_->d;
  require(Y.cols() == d && left_out.size() == m && (left_out.array() < cloud_->n).all() && most > 0,
          "Rows must be as wide as the mixture's, each with a row to leave out or -1.");
  Conditional result{Vector::Zero(m), RowMatrix::Zero(m, moments > 0 ? d : 0),
                     RowMatrix::Zero(m, moments > 1 ? d : 0)};
  const int threads = threads_for(m * (2e4 * d + 2.0 * cloud_->n * d));
  const Index step = std::clamp<Index>(count_pieces(m, threads), 1, kPanel);
  std::vector<std::unique_ptr<Worker>> workers(threads);
  parallel_for(count_pieces(m, step), threads, [&](Index task, int thread) {
    if (!workers[thread]) workers[thread] = std::make_unique<Worker>(*this, most, moments, result);
    workers[thread]->condition(Y, left_out, piece(task, step, m));
  });
  return result;
}

LocalMixture::Neighbours LocalMixture::nearest(Index count) const {
  const local::Cloud& cloud = *cloud_;
  require(0 < count && count <= cloud.n, "A row can have no more neighbours than there are rows.");
  Neighbours found(cloud.n, count);
  const int threads = threads_for(cloud.n * (cloud.n * (2.0 * cloud.d + 50) + 1e3 * count));
  std::vector<std::unique_ptr<local::Query>> queries(threads);
  parallel_for(count_pieces(cloud.n, kPanel), threads, [&](Index task, int thread) {
    if (!queries[thread]) queries[thread] = std::make_unique<local::Query>(cloud);
    const Range rows = piece(task, kPanel, cloud.n);
    RowMatrix Y = cloud.rows.middleRows(rows.begin, rows.size());
    for (auto y : Y.rowwise()) y = cloud.centre + cloud.scale * y.transpose().array();
    queries[thread]->load(Y);
    local::Ranking ranking;
    for (Index i = rows.begin; i < rows.end; ++i) {
      queries[thread]->turn_to(i - rows.begin, Y.row(i - rows.begin));
      ranking.start(queries[thread]->excess, cloud.n, i);
      found(i, 0) = i;
      for (Index j = 1; j < count; ++j) found(i, j) = ranking.next();
    }
  });
  return found;
}
}  // namespace kernfold
