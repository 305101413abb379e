// A component's scale matrix is size^2 (shared + gain F F'), where the columns of F are its k
// members less their mean, and gain = spread / (k size^2). With G the inner products of those
// columns over the seen entries, all that is needed is the factor of I + gain G. Their inner
// products with the new row follow from its distances to the members, which the query has.
#include <cmath>

#include "gp/local/whitener.hpp"

namespace kernfold::local {
namespace {
// The parts of F' r and r' r that do not depend on the new row, where r is that less the centre.
struct Offsets {
  // `scaled` is gain G.
  void set(const PanelMatrix& scaled, Index k, double gain, double own_share) {
    double mean = 0;
    for (Index j = 0; j < k; ++j) mean += scaled(j, j);
    mean /= k;
    loads.resize(k);
    for (Index j = 0; j < k; ++j) loads[j] = (scaled(j, j) - mean) / 2 - own_share * scaled(j, 0);
    loads /= gain;
    length = (mean + own_share * own_share * scaled(0, 0)) / gain;
  }

  Eigen::ArrayXd loads;
  double length = 0;
};

struct Complete {
  Whitener whitener;
  Offsets offsets;
};

struct WideShapes final : Shapes {
  explicit WideShapes(std::shared_ptr<const Cloud> given)
      : cloud(std::move(given)), grams(cloud->n), complete(cloud->n) {}
  std::unique_ptr<Reader> reader() const override;

  std::shared_ptr<const Cloud> cloud;
  std::vector<Lazy<PanelMatrix>> grams;  // gain G over all the columns,
  std::vector<Lazy<Complete>> complete;  // and its factor.
};

class WideReader final : public Shapes::Reader {
 public:
  explicit WideReader(const WideShapes& shapes)
      : shapes_(shapes),
        cloud_(*shapes.cloud),
        k_(cloud_.k),
        members_(k_),
        gram_(k_, k_, PanelMatrix::Shape::kLower),
        loads_(1, k_),
        factor_(k_),
        products_(Eigen::ArrayXd::Zero(k_ + kGroup)) {}

  void condition(const Query& query, const Group& group, Index left_out, int moments,
                 Terms& terms) override {
    for (Index lane = 0; lane < kGroup; ++lane) {
      const Index component = group[lane];
      const double size = cloud_.sizes[component];
      gain_ = cloud_.spread / (k_ * size * size);
      std::copy_n(&cloud_.neighbours(component, 0), k_, members_.begin());
      const auto [log_determinant, distance] = query.unseen.empty() && left_out < 0
                                                   ? recall(query, component)
                                                   : solve(query, component, left_out);
      terms.distance[lane] = std::max(0.0, distance) / (size * size);
      terms.log_determinant[lane] = log_determinant + query.log_determinant +
                                    (size == 1 ? 0 : 2 * std::log(size) * query.seen.size());
      if (moments > 0) terms.mean.row(lane) = mean(query);
      if (moments > 1) terms.variance.row(lane) = size * size * variance(query);
    }
  }

 private:
  Tile triangle() const { return {{0, padded(k_)}, {0, padded(k_)}, true}; }

  // Sets A to the members' rows, less their mean `mean_`, times the root of the gain.
  template <class Copy>
  void gather(PanelMatrix& A, Index width, Copy copy) {
    A.resize(k_, width);
    A.set_zero();
    for (Index m = 0; m < k_; ++m) copy(members_[m], &A(m, 0));
    mean_.resize(width);
    const double root = std::sqrt(gain_);
    for (Index j = 0; j < width; ++j) {
      PanelColumn sum = PanelColumn::Zero();
      for (Index row = 0; row < k_; row += kPanel) sum += column(A, row, j);
      mean_[j] = sum.sum() / k_;
      for (Index row = 0; row < k_; row += kPanel)
        column(A, row, j) = root * (column(A, row, j) - mean_[j]);
    }
  }

  static Eigen::Map<PanelColumn> column(PanelMatrix& A, Index row, Index j) {
    return Eigen::Map<PanelColumn>(A.at(row, j));
  }

  const PanelMatrix& make_gram() {
    const auto from = [d = cloud_.d](const RowMatrix& rows) {
      return [&rows, d](Index row, double* to) {
        for (Index j = 0; j < d; ++j) to[j * kPanel] = rows(row, j);
      };
    };
    gather(F_, cloud_.d, from(cloud_.rows));
    if (!cloud_.diagonal()) gather(T_, cloud_.d, from(cloud_.weighted));
    gram_.set_zero();
    add_product(gram_, triangle(), F_, cloud_.diagonal() ? F_ : T_, {0, cloud_.d});
    return gram_;
  }

  // Sets `factor_` and `offsets_` from `gram_`.
  void factor() {
    const auto fill = [&](PanelMatrix& M, Tile tile, int) {
      for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel) {
        const Range columns{tile.cols.begin, std::min(tile.cols.end, row + kPanel)};
        M.strip(row, columns) = gram_.strip(row, columns);
      }
      if (tile.lower_only)
        for (Index j = tile.cols.begin; j < tile.cols.end; ++j) M(j, j) += 1;
    };
    if (!factor_.factor(std::ref(fill), 1))
      throw NumericalError("A component's scale matrix is not positive definite.");
    offsets_.set(gram_, k_, gain_, cloud_.own_share);
  }

  // Returns r' r, and leaves F' r in `products_`.
  double project(const Query& query, const Offsets& offsets) {
    auto products = products_.head(k_);
    for (Index m = 0; m < k_; ++m) products[m] = query.excess[members_[m]];
    const double excess = products.mean();
    products = offsets.loads - 0.5 * (products - excess);
    return query.norm + excess - 2 * cloud_.own_share * products[0] - offsets.length;
  }

  // The log determinant of I + gain G, and the distance, for a complete row.
  std::pair<double, double> recall(const Query& query, Index component) {
    const auto& [whitener, offsets] = shapes_.complete[component].get([&] {
      make_gram(), factor();
      return Complete{Whitener(factor_), offsets_};
    });
    const double length = project(query, offsets);
    return {whitener.log_determinant, length - gain_ * whitener.squared_length(products_.data())};
  }

  // The same for any row. Leaves L^-1 F' r in `loads_`, and the members' t in `T_`.
  std::pair<double, double> solve(const Query& query, Index component, Index left_out) {
    if (const Index position = cloud_.position(component, left_out); position < k_) {
      members_[position] = cloud_.neighbours(component, k_);
      make_gram();
    } else {
      gram_ = shapes_.grams[component].get([&] { return make_gram(); });
    }
    if (const Index u = query.unseen.size(); u > 0) {
      gather(T_, u, [&](Index row, double* to) { query.gather_t(row, to); });
      subtract_product(gram_, triangle(), T_, T_, {0, u});
    }
    factor();
    const double length = project(query, offsets_);
    Strip loads = loads_.strip(0, {0, k_});
    loads.row(0) = products_.head(k_);
    factor_.whiten_rows(loads_, {0, kPanel});
    return {factor_.log_determinant(), length - gain_ * loads.row(0).square().sum()};
  }

  const Eigen::ArrayXd& mean(const Query& query) {
    factor_.unwhiten_rows(loads_, {0, kPanel});
    shares_.setZero(padded(k_));
    for (Index m = 0; m < k_; ++m) shares_[m] = gain_ * loads_(0, m);
    shares_[0] += cloud_.own_share;
    shares_ /= std::sqrt(gain_);
    const Index u = query.unseen.size();
    for (Index j = 0; j < u; ++j) {
      PanelColumn sum = PanelColumn::Zero();
      for (Index row = 0; row < k_; row += kPanel)
        sum += column(T_, row, j) * shares_.segment<kPanel>(row);
      mean_[j] += sum.sum() - query.t[j];
    }
    if (cloud_.diagonal()) return mean_;
    result_.resize(padded(u));
    for (Index row = 0; row < u; row += kPanel) {
      PanelColumn sum = PanelColumn::Zero();
      for (Index j = row; j < u; ++j) sum += mean_[j] * query.U.strip(row, {j, j + 1});
      result_.segment<kPanel>(row) = sum;
    }
    return mean_ = result_.head(u);
  }

  const Eigen::ArrayXd& variance(const Query& query) {
    const Index u = query.unseen.size();
    F_.resize(u, k_);
    F_.set_zero();
    if (cloud_.diagonal())
      for (Index j = 0; j < u; ++j)
        for (Index m = 0; m < k_; ++m) F_(j, m) = T_(m, j);
    else
      add_product(F_, whole(F_), query.U, T_, {0, u});
    factor_.whiten_rows(F_, {0, F_.rows()});
    result_.resize(padded(u));
    for (Index row = 0; row < u; row += kPanel) {
      PanelColumn sum = PanelColumn::Zero();
      for (Index m = 0; m < k_; ++m) sum += column(F_, row, m).square();
      result_.segment<kPanel>(row) = sum;
    }
    return mean_ = query.variance + result_.head(u);
  }

  const WideShapes& shapes_;
  const Cloud& cloud_;
  const Index k_;
  std::vector<Index> members_;
  double gain_ = 0;
  PanelMatrix gram_, loads_, F_, T_;
  Cholesky factor_;
  Offsets offsets_;
  Eigen::ArrayXd products_, mean_, shares_, result_;
};

std::unique_ptr<Shapes::Reader> WideShapes::reader() const {
  return std::make_unique<WideReader>(*this);
}
}  // namespace

std::shared_ptr<const Shapes> wide_shapes(std::shared_ptr<const Cloud> cloud) {
  return std::make_shared<WideShapes>(std::move(cloud));
}
}  // namespace kernfold::local
