#include "gp/local/cloud.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "linalg/product.hpp"

namespace kernfold::local {
namespace {
constexpr const char* kNotDefinite = "The mixture's shared matrix is not positive definite.";

// Rows with equal latents may come in any order.
void put_each_row_first(LocalMixture::Neighbours& neighbours) {
  for (Index i = 0; i < neighbours.rows(); ++i) {
    Index* first = &neighbours(i, 0);
    Index* own = std::find(first, first + neighbours.cols() - 1, i);
    std::rotate(first, own, own + 1);
    *first = i;
  }
}
}  // namespace

Cloud::Cloud(RowMatrixView given, LocalMixture::Neighbours near, const Matrix& matrix,
             Vector given_sizes, double given_spread, double given_share)
    : n(given.rows()),
      d(given.cols()),
      k(near.cols() - 1),
      neighbours(std::move(near)),
      sizes(std::move(given_sizes)),
      spread(given_spread),
      own_share(given_share),
      centre(Eigen::ArrayXd::Zero(d)),
      rows(n, d) {
  put_each_row_first(neighbours);
  scale = (matrix.cols() == 1 ? Vector(matrix) : Vector(matrix.diagonal())).array().sqrt();
  if (!(scale > 0).all()) throw NumericalError(kNotDefinite);
  log_scale = scale.log();
  const Eigen::ArrayXd inverse = scale.inverse();
  for (Index i = 0; i < n; ++i) centre += given.row(i).transpose().array();
  centre /= n;
  for (Index i = 0; i < n; ++i) rows.row(i) = (given.row(i).transpose().array() - centre) * inverse;
  if (matrix.cols() > 1) {
    shared = inverse.matrix().asDiagonal() * matrix * inverse.matrix().asDiagonal();
    Cholesky factor(d);
    if (!factor.factor(shared)) throw NumericalError(kNotDefinite);
    log_determinant = factor.log_determinant();
    precision = factor.solve(Matrix::Identity(d, d));
    precision_panels = PanelMatrix(precision);
    weighted = product(precision, rows.transpose()).transpose();
  }
  dual_panels = PanelMatrix(duals());
  norms.setZero(padded(n));
  for (Index i = 0; i < n; ++i) norms[i] = rows.row(i).dot(duals().row(i));
}

Query::Query(const Cloud& cloud)
    : y(cloud.d),
      excess(padded(cloud.n)),
      cloud_(cloud),
      rows_(kPanel, cloud.d),
      duals_(kPanel, cloud.d),
      products_(cloud.n, kPanel),
      factor_(cloud.diagonal() ? 1 : cloud.d) {}

void Query::load(RowMatrixView Y) {
  for (Index i = 0; i < Y.rows(); ++i)
    for (Index j = 0; j < cloud_.d; ++j)
      rows_.at(0, j)[i] = std::isnan(Y(i, j)) ? 0 : (Y(i, j) - cloud_.centre[j]) / cloud_.scale[j];
  products_.set_zero();
  add_product(products_, whole(products_), cloud_.dual_panels, rows_, {0, cloud_.d});
  if (cloud_.diagonal()) return void(duals_ = rows_);
  duals_.set_zero();
  add_product(duals_, whole(duals_), rows_, cloud_.precision_panels, {0, cloud_.d});
}

void Query::turn_to(Index i, Eigen::Ref<const Eigen::RowVectorXd> given) {
  now_seen_.clear(), now_unseen_.clear();
  norm = 0;
  for (Index j = 0; j < cloud_.d; ++j) {
    (std::isnan(given[j]) ? now_unseen_ : now_seen_).push_back(j);
    y[j] = rows_.at(0, j)[i];
    norm += y[j] * duals_.at(0, j)[i];
  }
  if (pattern == 0 || now_unseen_ != unseen) turn_to_pattern();

  const Index u = cloud_.diagonal() ? 0 : unseen.size();  // Otherwise t is zero.
  t.setZero(unseen.size());
  for (Index j = 0; j < u; ++j) {
    for (Index l = 0; l <= j; ++l) t[j] += inverse_(l, j) * duals_.at(0, unseen[l])[i];
    norm -= t[j] * t[j];
  }
  for (Index row = 0; row < cloud_.n; row += kPanel) {
    PanelColumn inner = products_.strip(row, {i, i + 1});
    for (Index j = 0; j < u; ++j) inner -= t[j] * T_.col(row / kPanel * u + j);
    excess.segment<kPanel>(row) = norms_.segment<kPanel>(row) - 2 * inner;
  }
}

void Query::turn_to_pattern() {
  seen = now_seen_, unseen = now_unseen_, ++pattern;
  const Index u = unseen.size();
  log_determinant = cloud_.log_determinant, log_volume = 0;
  for (Index j : seen) log_volume += cloud_.log_scale[j];
  norms_ = cloud_.norms;
  variance.setOnes(u);
  if (u == 0) return;
  const auto dual = [&](Index row, Index j) {
    return Eigen::Map<const PanelColumn>(cloud_.dual_panels.at(row, 0) + unseen[j] * kPanel);
  };
  if (cloud_.diagonal()) {
    for (Index row = 0; row < cloud_.n; row += kPanel) {
      PanelColumn sum = PanelColumn::Zero();
      for (Index j = 0; j < u; ++j) sum += dual(row, j).square();
      norms_.segment<kPanel>(row) -= sum;
    }
    return;
  }

  inverse_.resize(u, u);
  for (Index j = 0; j < u; ++j)
    for (Index i = 0; i < u; ++i) inverse_(i, j) = cloud_.precision(unseen[i], unseen[j]);
  factor_.resize(u);
  if (!factor_.factor(inverse_)) throw NumericalError(kNotDefinite);
  log_determinant += factor_.log_determinant();
  U.resize(u, u);
  factor_.invert_rows(U, {0, U.rows()});
  inverse_ = U.to_dense(u, u);
  variance = inverse_.rowwise().squaredNorm();

  const Index columns = padded(cloud_.n) / kPanel * u;
  if (T_.cols() < columns) T_.resize(kPanel, columns);
  for (Index row = 0; row < cloud_.n; row += kPanel) {
    PanelColumn sum = PanelColumn::Zero();
    for (Index j = 0; j < u; ++j) {
      PanelColumn column = PanelColumn::Zero();
      for (Index l = 0; l <= j; ++l) column += inverse_(l, j) * dual(row, l);
      T_.col(row / kPanel * u + j) = column;
      sum += column.square();
    }
    norms_.segment<kPanel>(row) -= sum;
  }
}

void Query::gather_t(Index row, double* to) const {
  const Index u = unseen.size();
  if (cloud_.diagonal()) {
    const double* from = &cloud_.rows(row, 0);
    for (Index j = 0; j < u; ++j) to[j * kPanel] = from[unseen[j]];
  } else {
    const double* from = &T_(row % kPanel, row / kPanel * u);
    for (Index j = 0; j < u; ++j) to[j * kPanel] = from[j * kPanel];
  }
}

void Ranking::start(const Eigen::ArrayXd& values, Index n, Index left_out) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  n_ = n;
  for (mask_ = 1; mask_ < n;) mask_ = 2 * mask_ + 1;
  keys_.resize(kGroup, count_pieces(n, kGroup));
  keys_.rightCols<1>() = kInfinity;
  const std::int64_t kept = ~mask_;
  const double* from = values.data();
  double* keys = keys_.data();
  for (std::int64_t i = 0; i < n; ++i) {
    std::int64_t bits;
    std::memcpy(&bits, from + i, sizeof bits);
    bits = (bits & kept) | i;
    std::memcpy(keys + i, &bits, sizeof bits);
  }
  if (left_out >= 0) keys[left_out] = kInfinity;
  least_.setConstant(count_pieces(keys_.cols(), kGroup) * kGroup, kInfinity);
  for (Index group = 0; group < keys_.cols(); ++group) least_[group] = keys_.col(group).minCoeff();
}

Index Ranking::next() {
  const double key = least_.minCoeff();
  std::int64_t bits;
  std::memcpy(&bits, &key, sizeof bits);
  const Index index = std::min<Index>(bits & mask_, n_ - 1);  // In range even after an overflow.
  keys_(index % kGroup, index / kGroup) = std::numeric_limits<double>::infinity();
  least_[index / kGroup] = keys_.col(index / kGroup).minCoeff();
  return index;
}
}  // namespace kernfold::local
