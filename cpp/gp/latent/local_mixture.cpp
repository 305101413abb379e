#include "gp/latent/local_mixture.hpp"

#include <cmath>
#include <limits>
#include <memory>
#include <numeric>
#include <utility>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Index kRound = 16;          // Components between looks at whether to stop.
constexpr double kNegligible = 2e-3;  // A share of the density so far.

auto row_of(const PanelMatrix& A, Index i, Index width) {
  using Stride = Eigen::InnerStride<kPanel>;
  return Eigen::Map<const Vector, 0, Stride>(A.at(i - i % kPanel, 0) + i % kPanel, width);
}

template <class Derived>
void load(PanelMatrix& A, const Eigen::DenseBase<Derived>& dense) {
  A.resize(dense.rows(), dense.cols());
  A.set_zero();
  A.assign(dense);
}

// Rows in coordinates where the shared matrix is the identity on the observed columns, and where
// the other columns have lost their regression on those.
class Frame {
 public:
  struct Rows {
    PanelMatrix seen, unseen;
  };

  explicit Frame(const Matrix& shared) : shared_(shared), factor_(shared.cols()) {}

  // Returns whether the frame changed.
  bool turn_to(Eigen::Ref<const Eigen::RowVectorXd> y) {
    std::vector<Index> now[2];
    for (Index j = 0; j < y.size(); ++j) now[std::isnan(y[j])].push_back(j);
    if (now[0] == seen && now[1] == unseen) return false;
    seen = now[0], unseen = now[1];
    if (diagonal()) {
      scales_ = shared_.col(0)(seen).array().rsqrt();
      log_determinant = -2 * scales_.log().sum();
      variance = shared_.col(0)(unseen);
      return true;
    }
    factor_.resize(seen.size());
    if (!factor_.factor(Matrix(shared_(seen, seen))))
      throw NumericalError("The mixture's shared matrix is not positive definite.");
    log_determinant = factor_.log_determinant();
    load(regression_, Matrix(shared_(unseen, seen)));
    if (!unseen.empty()) factor_.whiten_rows(regression_, {0, regression_.rows()});
    variance = shared_.diagonal()(unseen);
    for (Index j = 0; j < variance.size(); ++j)
      variance[j] -= row_of(regression_, j, seen.size()).squaredNorm();
    return true;
  }

  void express(const PanelMatrix& rows, Rows& to) const {
    take(rows, seen, to.seen);
    take(rows, unseen, to.unseen);
    if (diagonal()) {
      for (Index row = 0; row < rows.rows(); row += kPanel)
        to.seen.strip(row, {0, scales_.size()}).rowwise() *= scales_.transpose();
      return;
    }
    factor_.whiten_rows(to.seen, {0, rows.rows()});
    if (!unseen.empty())
      subtract_product(to.unseen, whole(to.unseen), to.seen, regression_, {0, factor_.size()});
  }

  std::vector<Index> seen, unseen;
  double log_determinant = 0;
  Vector variance;  // Of the unseen columns given the others.

 private:
  bool diagonal() const { return shared_.cols() == 1; }

  static void take(const PanelMatrix& from, const std::vector<Index>& columns, PanelMatrix& to) {
    const Index width = static_cast<Index>(columns.size());
    to.resize(from.rows(), width);
    for (Index row = 0; row < from.rows(); row += kPanel) {
      Strip strip = to.strip(row, to.stored(row));
      for (Index j = 0; j < width; ++j)
        strip.col(j) = from.strip(row, from.stored(row)).col(columns[j]);
      strip.rightCols(strip.cols() - width).setZero();
    }
  }

  const Matrix& shared_;
  Cholesky factor_;
  PanelMatrix regression_;
  Eigen::ArrayXd scales_;
};
}  // namespace

// One thread's workspace.
class LocalMixture::Worker {
 public:
  explicit Worker(const LocalMixture& mixture)
      : m_(mixture),
        k_(mixture.neighbours_.cols() - 1),
        frame_(mixture.shared_),
        capacitance_(k_) {}

  void condition(Index i, RowMatrixView Y, Index left_out, Index most, Conditional& result) {
    if (frame_.turn_to(Y.row(i))) frame_.express(m_.rows_, rows_);
    load(scratch_, Y.row(i).array().isNaN().select(0, Y.row(i)));
    frame_.express(scratch_, query_);
    seen_ = frame_.seen.size(), unseen_ = frame_.unseen.size();
    y_ = row_of(query_.seen, 0, seen_);

    double top = -kInfinity, total = 0, before = 0;  // Sums are relative to exp(top).
    Eigen::ArrayXd first = Eigen::ArrayXd::Zero(unseen_), second = first;
    Index count = 0;
    for (Index component : nearest(left_out, most)) {
      const double log_term = std::log(m_.weights_[component]) + log_density(component, left_out);
      if (log_term > top) {
        const double factor = std::exp(top - log_term);
        top = log_term;
        total *= factor, before *= factor, first *= factor, second *= factor;
      }
      const double weight = std::exp(log_term - top);
      total += weight;
      if (unseen_ > 0 && weight > 0) add_moments(weight, first, second);
      if (++count % kRound != 0) continue;
      if (total - std::exchange(before, total) < kRound * kNegligible * total) break;
    }

    const double nu = m_.degrees_of_freedom_;
    const double all_weights = m_.weights_.sum() - (left_out < 0 ? 0 : m_.weights_[left_out]);
    result.log_density[i] = top + std::log(total / all_weights) + log_gamma((nu + seen_) / 2) -
                            log_gamma(nu / 2) -
                            (seen_ * std::log(nu * EIGEN_PI) + frame_.log_determinant) / 2;
    first /= total;
    result.mean.row(i)(frame_.unseen) = first.matrix() - row_of(query_.unseen, 0, unseen_);
    result.variance.row(i)(frame_.unseen) = (second / total - first.square()).max(0);
  }

 private:
  static double log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);  // std::lgamma writes to a global.
  }

  std::vector<Index> nearest(Index left_out, Index most) {
    distances_.resize(rows_.seen.rows());
    for (Index row = 0; row < m_.n_; row += kPanel) {
      const Strip strip = rows_.seen.strip(row, {0, seen_});
      PanelColumn sum = PanelColumn::Zero();
      for (Index j = 0; j < seen_; ++j) sum += (strip.col(j) - y_[j]).square();
      distances_.segment<kPanel>(row) = sum;
    }
    std::vector<Index> order(m_.n_);
    std::iota(order.begin(), order.end(), 0);
    if (left_out >= 0) order.erase(order.begin() + left_out);
    const auto end = order.begin() + std::min<Index>(most, order.size());
    std::partial_sort(order.begin(), end, order.end(),
                      [&](Index a, Index b) { return distances_[a] < distances_[b]; });
    return {order.begin(), end};
  }

  // Sets F (width, k), with F F' = spread S / size^2, and returns the component's centre.
  Vector gather(const PanelMatrix& rows, Index width, Matrix& F) const {
    F.resize(width, k_);
    for (Index j = 0; j < k_; ++j) F.col(j) = row_of(rows, members_[j], width);
    const Vector mean = F.rowwise().mean();
    F = (F.colwise() - mean) * (std::sqrt(m_.spread_ / k_) / size_);
    return m_.own_share_ * row_of(rows, component_, width) + (1 - m_.own_share_) * mean;
  }

  // Up to the terms that all components share.
  double log_density(Index component, Index left_out) {
    component_ = component;
    members_.clear();
    for (Index member : m_.neighbours_.row(component))
      if (member != left_out) members_.push_back(member);
    size_ = m_.sizes_[component];
    const Vector residual = (y_ - gather(rows_.seen, seen_, F_)) / size_;
    load(scratch_, F_.transpose());
    const auto fill = [&](PanelMatrix& M, Tile tile, int) {  // I + F'F
      for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel)
        M.strip(row, {tile.cols.begin, std::min(tile.cols.end, row + kPanel)}).setZero();
      add_product(M, tile, scratch_, scratch_, {0, seen_});
      if (tile.lower_only)
        for (Index j = tile.cols.begin; j < tile.cols.end; ++j) M(j, j) += 1;
    };
    if (!capacitance_.factor(std::ref(fill), 1)) return -std::numeric_limits<double>::max();
    loads_.resize(1, k_);
    loads_.set_zero();
    for (Index j = 0; j < k_; ++j) loads_(0, j) = F_.col(j).dot(residual);
    capacitance_.whiten_rows(loads_, {0, kPanel});
    distance_ = std::max(0.0, residual.squaredNorm() - row_of(loads_, 0, k_).squaredNorm());
    const double nu = m_.degrees_of_freedom_;
    return -((nu + seen_) * std::log1p(distance_ / nu) + capacitance_.log_determinant()) / 2 -
           seen_ * std::log(size_);
  }

  // Of the component that log_density() last saw.
  void add_moments(double weight, Eigen::ArrayXd& first, Eigen::ArrayXd& second) {
    Eigen::ArrayXd mean = gather(rows_.unseen, unseen_, G_), variance = frame_.variance;
    load(scratch_, G_);
    capacitance_.whiten_rows(scratch_, {0, scratch_.rows()});
    G_ = scratch_.to_dense(unseen_, k_);
    for (Index j = 0; j < k_; ++j) {
      mean += size_ * loads_(0, j) * G_.col(j).array();
      variance += G_.col(j).array().square();
    }
    const double nu = m_.degrees_of_freedom_;
    first += weight * mean;
    second +=
        weight * (mean.square() + (nu + distance_) / (nu + seen_ - 2) * size_ * size_ * variance);
  }

  const LocalMixture& m_;
  const Index k_;
  Frame frame_;
  Frame::Rows rows_, query_;
  Cholesky capacitance_;
  PanelMatrix scratch_, loads_;
  Matrix F_, G_;
  Vector y_, distances_;
  std::vector<Index> members_;
  Index seen_ = 0, unseen_ = 0, component_ = 0;
  double size_ = 1, distance_ = 0;
};

LocalMixture::LocalMixture(RowMatrixView rows, Vector weights, Neighbours neighbours, Matrix shared,
                           Vector sizes, double spread, double own_share, double degrees_of_freedom)
    : n_(rows.rows()),
      d_(rows.cols()),
      rows_(rows),
      weights_(std::move(weights)),
      neighbours_(std::move(neighbours)),
      shared_(std::move(shared)),
      sizes_(std::move(sizes)),
      spread_(spread),
      own_share_(own_share),
      degrees_of_freedom_(degrees_of_freedom) {
  require(n_ > 1 && d_ > 0 && rows.allFinite() && weights_.size() == n_ && sizes_.size() == n_ &&
              neighbours_.rows() == n_ && neighbours_.cols() > 1 && neighbours_.minCoeff() >= 0 &&
              neighbours_.maxCoeff() < n_,
          "A mixture needs two finite rows, each with a weight, a size and two neighbours.");
  require(shared_.rows() == d_ && (shared_.cols() == d_ || shared_.cols() == 1),
          "The shared matrix must be as wide as the rows, or one column.");
}

LocalMixture::Conditional LocalMixture::condition(RowMatrixView Y, const RowNumbers& left_out,
                                                  Index most) const {
  require(
      Y.cols() == d_ && left_out.size() == Y.rows() && (left_out.array() < n_).all() && most > 0,
      "Rows must be as wide as the mixture's, each with a row to leave out or -1.");
  require(!Y.array().isNaN().rowwise().all().any(), "Each row needs an entry that is not NaN.");
  Conditional result{Vector(Y.rows()), RowMatrix::Zero(Y.rows(), d_),
                     RowMatrix::Zero(Y.rows(), d_)};
  const int threads = threads_for(2e6 * Y.rows());
  std::vector<std::unique_ptr<Worker>> workers(threads);
  parallel_for(Y.rows(), threads, [&](Index i, int thread) {
    if (!workers[thread]) workers[thread] = std::make_unique<Worker>(*this);
    workers[thread]->condition(i, Y, left_out[i], most, result);
  });
  return result;
}
}  // namespace kernfold
