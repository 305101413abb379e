#include "gp/local/whitener.hpp"
#include "linalg/parallel.hpp"

namespace kernfold::local {
namespace {
// Where row i of a packed lower triangle begins.
constexpr Index start(Index i) { return i * (i + 1) / 2; }

// A component is one row of `table`: its scale matrix as a packed triangle, then its centre as if
// that were the triangle's row d, then its members' mean.
struct NarrowShapes final : Shapes {
  explicit NarrowShapes(std::shared_ptr<const Cloud> given);
  std::unique_ptr<Reader> reader() const override;
  void describe(Range components, LaneArray& members, LaneArray& entries);

  std::shared_ptr<const Cloud> cloud;
  RowMatrix table;
  std::vector<Lazy<Whitener>> whiteners;  // For complete rows.
};

NarrowShapes::NarrowShapes(std::shared_ptr<const Cloud> given)
    : cloud(std::move(given)),
      table(cloud->n, start(cloud->d) + 2 * cloud->d),
      whiteners(cloud->n) {
  const Index n = cloud->n, step = 16 * kGroup;
  parallel_for(count_pieces(n, step), threads_for(4.0 * table.size() * cloud->k),
               [&](Index task, int) {
                 LaneArray members = LaneArray::Zero(kGroup, cloud->d * cloud->k);
                 LaneArray entries(kGroup, table.cols());
                 const Range all = piece(task, step, n);
                 for (Index first = all.begin; first < all.end; first += kGroup)
                   describe({first, std::min(first + kGroup, all.end)}, members, entries);
               });
}

void NarrowShapes::describe(Range components, LaneArray& members, LaneArray& entries) {
  const Cloud& c = *cloud;
  const Index d = c.d, k = c.k;
  Lanes squared_size = Lanes::Ones();
  for (Index lane = 0; lane < components.size(); ++lane) {
    const Index component = components.begin + lane;
    squared_size[lane] = c.sizes[component] * c.sizes[component];
    for (Index m = 0; m < k; ++m) {
      const double* row = &c.rows(c.neighbours(component, m), 0);
      for (Index j = 0; j < d; ++j) members(lane, j * k + m) = row[j];
    }
  }
  for (Index i = 0; i < d; ++i) {
    Lanes mean = Lanes::Zero();
    for (Index m = 0; m < k; ++m) mean += members.col(i * k + m);
    mean /= k;
    entries.col(start(d) + i) = c.own_share * members.col(i * k) + (1 - c.own_share) * mean;
    entries.col(start(d) + d + i) = mean;
    for (Index m = 0; m < k; ++m) members.col(i * k + m) -= mean;
    for (Index j = 0; j <= i; ++j) {
      Lanes sum = Lanes::Zero();
      for (Index m = 0; m < k; ++m) sum += members.col(i * k + m) * members.col(j * k + m);
      const double shared = c.diagonal() ? i == j : c.shared(i, j);
      entries.col(start(i) + j) = shared * squared_size + c.spread / k * sum;
    }
  }
  table.middleRows(components.begin, components.size()) = entries.topRows(components.size());
}

class NarrowReader final : public Shapes::Reader {
 public:
  explicit NarrowReader(const NarrowShapes& shapes)
      : table_(shapes.table),
        whiteners_(shapes.whiteners),
        cloud_(*shapes.cloud),
        d_(cloud_.d),
        M_(kGroup, start(d_) + d_),
        inverse_(kGroup, d_),
        scaled_(kGroup, d_),
        swap_(kGroup, d_),
        residual_(Eigen::ArrayXd::Zero(d_ + kGroup)),
        offsets_(M_.cols()) {}

  void condition(const Query& query, const Group& group, Index left_out, int moments,
                 Terms& terms) override {
    if (query.unseen.empty() && left_out < 0) return recall(query, group, terms);
    if (pattern_ != query.pattern) reorder(query);
    for (Index lane = 0; lane < kGroup; ++lane) {
      const double* from = &table_(group[lane], 0);
      double* to = &M_(lane, 0);
      for (Index offset : offsets_) *to = from[offset], to += kGroup;
    }
    if (left_out >= 0) replace(group, left_out);
    const Index s = query.seen.size();
    for (Index j = 0; j < s; ++j) at(d_, j) = query.y[order_[j]] - at(d_, j);
    eliminate(s, moments > 0 ? d_ : s, terms);
    for (Index i = s; i < d_ && moments > 0; ++i) {
      Lanes mean = at(d_, i), variance = at(i, i);
      for (Index l = 0; l < s; ++l) {
        const Lanes slope = at(i, l) * inverse_.col(l);
        mean += slope * at(d_, l), variance -= slope * at(i, l);
      }
      terms.mean.col(i - s) = mean, terms.variance.col(i - s) = variance;
    }
  }

 private:
  Eigen::Map<Lanes> at(Index i, Index j) { return Eigen::Map<Lanes>(&M_(0, start(i) + j)); }

  void recall(const Query& query, const Group& group, Terms& terms) {
    for (Index lane = 0; lane < kGroup; ++lane) {
      const double* entries = &table_(group[lane], 0);
      const Whitener& whitener = whiteners_[group[lane]].get([&] {
        Matrix scale = Matrix::Zero(d_, d_);
        for (Index i = 0; i < d_; ++i)
          for (Index j = 0; j <= i; ++j) scale(i, j) = entries[start(i) + j];
        Cholesky factor(d_);
        if (!factor.factor(scale))
          throw NumericalError("A component's scale matrix is not positive definite.");
        return Whitener(factor);
      });
      for (Index j = 0; j < d_; ++j) residual_[j] = query.y[j] - entries[start(d_) + j];
      terms.distance[lane] = whitener.squared_length(residual_.data());
      terms.log_determinant[lane] = whitener.log_determinant;
    }
  }

  // Puts the seen columns first.
  void reorder(const Query& query) {
    pattern_ = query.pattern;
    order_ = query.seen;
    order_.insert(order_.end(), query.unseen.begin(), query.unseen.end());
    for (Index i = 0; i < d_; ++i) {
      const Index a = order_[i];
      for (Index j = 0; j <= i; ++j)
        offsets_[start(i) + j] = start(std::max(a, order_[j])) + std::min(a, order_[j]);
      offsets_[start(d_) + i] = start(d_) + a;
    }
  }

  // Exchanging a member for the spare one changes their covariance by a matrix of rank two.
  void replace(const Group& group, Index left_out) {
    const Index k = cloud_.k;
    const double* gone = &cloud_.rows(left_out, 0);
    for (Index lane = 0; lane < kGroup; ++lane) {
      const bool member = cloud_.position(group[lane], left_out) < k;
      const double* spare = member ? &cloud_.rows(cloud_.neighbours(group[lane], k), 0) : gone;
      const double* mean = &table_(group[lane], start(d_) + d_);
      for (Index i = 0; i < d_; ++i) {
        const Index j = order_[i];
        swap_(lane, i) = spare[j] - gone[j], scaled_(lane, i) = gone[j] - mean[j];
      }
    }
    scaled_ = cloud_.spread / k * (scaled_ + (0.5 - 0.5 / k) * swap_);
    for (Index i = 0; i < d_; ++i) {
      for (Index j = 0; j <= i; ++j)
        at(i, j) += swap_.col(i) * scaled_.col(j) + scaled_.col(i) * swap_.col(j);
      at(d_, i) += (1 - cloud_.own_share) / k * swap_.col(i);
    }
  }

  // The first s columns of L D, where L D L' is the matrix, in its first `rows` rows and row d.
  void eliminate(Index s, Index rows, Terms& terms) {
    Lanes product = Lanes::Ones();
    terms.log_determinant.setZero(), terms.distance.setZero();
    for (Index j = 0; j < s; ++j) {
      for (Index l = 0; l < j; ++l) scaled_.col(l) = at(j, l) * inverse_.col(l);
      const auto reduce = [&](Index i) {
        Lanes sum = at(i, j);
        for (Index l = 0; l < j; ++l) sum -= at(i, l) * scaled_.col(l);
        return at(i, j) = sum, sum;
      };
      const Lanes pivot = reduce(j).max(1e-14);
      inverse_.col(j) = pivot.inverse();
      for (Index i = j + 1; i < rows; ++i) reduce(i);
      terms.distance += reduce(d_).square() * inverse_.col(j);
      product *= pivot;
      if (j % 12 == 11 || j + 1 == s) terms.log_determinant += product.log(), product.setOnes();
    }
  }

  const RowMatrix& table_;
  const std::vector<Lazy<Whitener>>& whiteners_;
  const Cloud& cloud_;
  const Index d_;
  LaneArray M_, inverse_, scaled_, swap_;
  Eigen::ArrayXd residual_;
  std::vector<Index> order_, offsets_;
  Index pattern_ = 0;
};

std::unique_ptr<Shapes::Reader> NarrowShapes::reader() const {
  return std::make_unique<NarrowReader>(*this);
}
}  // namespace

std::shared_ptr<const Shapes> narrow_shapes(std::shared_ptr<const Cloud> cloud) {
  return std::make_shared<NarrowShapes>(std::move(cloud));
}
}  // namespace kernfold::local
