// With a = 1 / length^2, t = a variance and u = mean - z along each dimension, an RBF has
//
//   ln psi1 = ln amplitude - sum_q (ln(1 + t) + a u^2 / (1 + t)) / 2.
//
// For two of them, alpha = a a' variance / (1 + t + t'), and the terms of pairs.hpp are
//
//   r = sum_q ln(1 + t t' / (1 + t + t')) / 4 + alpha u^2 / (2 (1 + t)).
//
// A linear part's covariance with any function f is variance * E df/dx (Stein's lemma).
#include "gp/sparse/moments.hpp"
#include "gp/sparse/pairs.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
struct Rbf {
  const Summand& summand;
  double amplitude;
  Eigen::Array<double, 1, Eigen::Dynamic> a;
  BlockArray t{}, rate{}, psi{};  // ln psi = constant + sum_q rate u^2
  BlockArray d_t{}, d_rate{}, d_log_a{}, d_log_psi{};
};

class ExactMoments final : public Moments {
 public:
  explicit ExactMoments(const InducingBasis& basis);
  void load(const InputBlock& block, BlockColumn& psi0, BlockArray& psi1) override;
  void add_spread() override;
  Matrix spread() const override;
  void pull_back(const BlockArray& d_psi1, MomentSlopes slopes, BlockArray& d_mean,
                 BlockArray& d_variance) override;
  BasisGradient gradient() const override;

 private:
  double weight_of(const Summand& linear, Index q) const;
  void quadratic(const BlockColumn& constant, const BlockArray& rate, BlockArray& out) const;
  void pull_back_quadratic(const BlockArray& rate, const BlockArray& d_out, BlockArray& d_rate,
                           BlockArray& d_mean);
  PairTerms pair_terms(const Rbf& left, const Rbf& right);
  void pull_back_pair(Rbf& left, Rbf& right, const Matrix& G, BlockArray& d_mean,
                      BlockArray& d_variance);
  void add_linear_spread();
  void pull_back_linear(const BlockArray& d_psi1, MomentSlopes slopes, BlockArray& d_mean,
                        BlockArray& d_variance);
  void pull_back_rbf(Rbf& rbf, BlockArray& d_mean, BlockArray& d_variance);

  const InducingBasis& basis_;
  const Matrix& Z_;
  const Index m_, q_;
  const InputBlock* block_ = nullptr;

  double constant_ = 0;
  std::vector<Rbf> rbfs_;
  BlockArray alpha_, d_alpha_, rates_[2], r_[2], d_r_[2];  // For one pair of RBFs.
  Matrix half_;

  // The linear parts together are x' slopes_', and add cross_ slopes_' to half_.
  bool linear_ = false;
  Vector weights_, d_weights_;
  Matrix slopes_, cross_, d_slopes_, d_cross_;
  const Matrix* d_spread_ = nullptr;

  BasisGradient gradient_;
  LaneSums dZ_;
};

ExactMoments::ExactMoments(const InducingBasis& basis)
    : basis_(basis),
      Z_(basis.inducing().values),
      m_(basis.size()),
      q_(basis.dimensions()),
      weights_(Vector::Zero(q_)),
      d_weights_(Vector::Zero(q_)),
      gradient_(basis.zero_gradient()) {
  for (const Summand& summand : basis.summands()) {
    if (summand.kind == Summand::kConstant) constant_ += basis.amplitude(summand);
    if (summand.kind == Summand::kLinear) {
      linear_ = true;
      for (Index q = 0; q < q_; ++q) weights_[q] += weight_of(summand, q);
    }
    if (summand.kind != Summand::kRbf) continue;
    Eigen::Array<double, 1, Eigen::Dynamic> lengths(q_);
    for (Index q = 0; q < q_; ++q)
      lengths[q] = basis.covariance().parameters()[summand.own_index(q)];
    rbfs_.push_back({summand, basis.amplitude(summand), lengths.square().inverse()});
  }
  slopes_ = Z_.topRows(m_) * weights_.asDiagonal();
  cross_ = d_slopes_ = Matrix::Zero(m_, q_);
}

double ExactMoments::weight_of(const Summand& linear, Index q) const {
  const Vector& parameters = basis_.covariance().parameters();
  return basis_.amplitude(linear) * (linear.own.size() > 0 ? parameters[linear.own_index(q)] : 1);
}

// out_i = constant + sum_q rate_q (mean_q - z_iq)^2
void ExactMoments::quadratic(const BlockColumn& constant, const BlockArray& rate,
                             BlockArray& out) const {
  out.resize(kBlock, m_);
  for (Index i = 0; i < m_; ++i) {
    BlockColumn sum = constant;
    for (Index q = 0; q < q_; ++q) sum += rate.col(q) * (block_->mean.col(q) - Z_(i, q)).square();
    out.col(i) = sum;
  }
}

void ExactMoments::pull_back_quadratic(const BlockArray& rate, const BlockArray& d_out,
                                       BlockArray& d_rate, BlockArray& d_mean) {
  for (Index q = 0; q < q_; ++q) {
    const BlockColumn mean = block_->mean.col(q), twice = 2 * rate.col(q);
    BlockColumn first = BlockColumn::Zero(), second = BlockColumn::Zero();
    for (Index i = 0; i < m_; ++i) {
      const BlockColumn u = mean - Z_(i, q), pull = d_out.col(i) * u;
      first += pull;
      second += pull * u;
      gradient_.inducing(i, q) -= (twice * pull).sum();
    }
    d_mean.col(q) += twice * first;
    d_rate.col(q) += second;
  }
}

void ExactMoments::load(const InputBlock& block, BlockColumn& psi0, BlockArray& psi1) {
  block_ = &block;
  psi0.setConstant(constant_);
  psi1.setConstant(kBlock, m_, constant_);
  for (Rbf& rbf : rbfs_) {
    BlockColumn constant = BlockColumn::Zero();
    rbf.t.setZero(kBlock, q_);
    if (block.uncertain()) {
      rbf.t = block.variance.rowwise() * rbf.a;
      for (Index q = 0; q < q_; ++q) constant -= 0.5 * rbf.t.col(q).log1p();
    }
    rbf.rate = (-0.5 / (1 + rbf.t)).rowwise() * rbf.a;
    quadratic(constant, rbf.rate, rbf.psi);
    rbf.psi = rbf.amplitude * rbf.psi.exp();
    psi0 += rbf.amplitude;
    psi1 += rbf.psi;
  }
  for (Index q = 0; linear_ && q < q_; ++q) {
    psi0 += weights_[q] * block.mean.col(q).square();
    if (block.uncertain()) psi0 += weights_[q] * block.variance.col(q);
    for (Index i = 0; i < m_; ++i) psi1.col(i) += slopes_(i, q) * block.mean.col(q);
  }
}

PairTerms ExactMoments::pair_terms(const Rbf& left, const Rbf& right) {
  const Index last = &left == &right ? 0 : 1;
  const BlockArray shared = right.t / (1 + left.t + right.t);
  alpha_ = shared.rowwise() * left.a;
  BlockColumn constant = BlockColumn::Zero();
  for (Index q = 0; q < q_; ++q) constant += 0.25 * (left.t.col(q) * shared.col(q)).log1p();
  for (Index side = 0; side <= last; ++side) {
    rates_[side] = 0.5 * alpha_ / (1 + (side ? right : left).t);
    quadratic(constant, rates_[side], r_[side]);
  }
  return {Z_, block_->weight, alpha_, {&left.psi, &right.psi}, {&r_[0], &r_[last]}};
}

void ExactMoments::add_spread() {
  if (half_.size() == 0) half_.setZero(m_, m_);
  for (const Rbf& left : rbfs_)
    for (const Rbf* right = rbfs_.data(); right <= &left; ++right)
      add_pairs(pair_terms(left, *right), half_);
  if (linear_) add_linear_spread();
}

void ExactMoments::add_linear_spread() {
  for (Index q = 0; q < q_; ++q) {
    const BlockColumn variance = block_->weight * block_->variance.col(q);
    cross_.col(q) += 0.5 * variance.sum() * slopes_.col(q);
    for (const Rbf& rbf : rbfs_) {
      const BlockColumn factor = 2 * variance * rbf.rate.col(q);
      for (Index i = 0; i < m_; ++i)
        cross_(i, q) += (factor * (block_->mean.col(q) - Z_(i, q)) * rbf.psi.col(i)).sum();
    }
  }
}

Matrix ExactMoments::spread() const {
  const Matrix half = linear_ ? Matrix(half_ + product_nt(cross_, slopes_)) : half_;
  return half + half.transpose();
}

void ExactMoments::pull_back(const BlockArray& d_psi1, MomentSlopes slopes, BlockArray& d_mean,
                             BlockArray& d_variance) {
  d_mean.setZero(kBlock, q_);
  d_variance.setZero(kBlock, q_);
  const double d_psi0 = slopes.psi0 * block_->weight.sum();
  for (const Summand& summand : basis_.summands()) {
    if (summand.kind != Summand::kConstant && summand.kind != Summand::kRbf) continue;
    const double total = d_psi0 + (summand.kind == Summand::kConstant ? d_psi1.sum() : 0);
    gradient_.add_log_amplitude(summand, basis_.amplitude(summand) * total);
  }
  for (Rbf& rbf : rbfs_) {
    rbf.d_log_psi = d_psi1 * rbf.psi;
    for (BlockArray* sum : {&rbf.d_t, &rbf.d_rate, &rbf.d_log_a}) sum->setZero(kBlock, q_);
  }
  if (linear_) pull_back_linear(d_psi1, slopes, d_mean, d_variance);
  for (Rbf& left : rbfs_)
    for (Rbf* right = rbfs_.data(); block_->uncertain() && right <= &left; ++right)
      pull_back_pair(left, *right, slopes.spread, d_mean, d_variance);
  for (Rbf& rbf : rbfs_) pull_back_rbf(rbf, d_mean, d_variance);
}

void ExactMoments::pull_back_pair(Rbf& left, Rbf& right, const Matrix& G, BlockArray& d_mean,
                                  BlockArray& d_variance) {
  const Index last = &left == &right ? 0 : 1;
  if (dZ_.size() == 0) dZ_.setZero(kLanes, m_ * q_);
  d_alpha_.setZero(kBlock, q_);
  for (Index side = 0; side <= last; ++side) d_r_[side].setZero(kBlock, m_);
  pull_back_pairs(pair_terms(left, right), G,
                  {d_alpha_, {&left.d_log_psi, &right.d_log_psi}, {&d_r_[0], &d_r_[last]}, dZ_});

  BlockColumn d_constant = BlockColumn::Zero();
  for (Index side = 0; side <= last; ++side) {
    Rbf& rbf = side ? right : left;
    BlockArray d_rate = BlockArray::Zero(kBlock, q_);
    pull_back_quadratic(rates_[side], d_r_[side], d_rate, d_mean);
    d_rate /= 1 + rbf.t;
    d_alpha_ += 0.5 * d_rate;
    rbf.d_t -= d_rate * rates_[side];
    d_constant += d_r_[side].rowwise().sum();
  }
  const BlockArray inverse = (1 + left.t + right.t).inverse();
  d_variance += (d_alpha_ * inverse).rowwise() * (left.a * right.a);
  for (const auto& [own, other] : {std::pair{&left, &right}, std::pair{&right, &left}}) {
    own->d_log_a += d_alpha_ * alpha_;
    own->d_t +=
        inverse * ((other->t / (1 + own->t)).colwise() * (0.25 * d_constant) - d_alpha_ * alpha_);
  }
}

void ExactMoments::pull_back_rbf(Rbf& rbf, BlockArray& d_mean, BlockArray& d_variance) {
  pull_back_quadratic(rbf.rate, rbf.d_log_psi, rbf.d_rate, d_mean);
  const BlockColumn d_constant = rbf.d_log_psi.rowwise().sum();
  gradient_.add_log_amplitude(rbf.summand, d_constant.sum());
  for (Index q = 0; q < q_; ++q) {
    const BlockColumn d_log_rate = rbf.d_rate.col(q) * rbf.rate.col(q);
    const BlockColumn d_t = rbf.d_t.col(q) - (d_log_rate + 0.5 * d_constant) / (1 + rbf.t.col(q));
    d_variance.col(q) += rbf.a[q] * d_t;
    gradient_.log_parameters[rbf.summand.own_index(q)] -=
        2 * (rbf.d_log_a.col(q) + d_log_rate + d_t * rbf.t.col(q)).sum();
  }
}

void ExactMoments::pull_back_linear(const BlockArray& d_psi1, MomentSlopes slopes,
                                    BlockArray& d_mean, BlockArray& d_variance) {
  const BlockColumn &weight = block_->weight, d_psi0 = slopes.psi0 * weight;
  for (Index q = 0; q < q_; ++q) {
    const auto mean = block_->mean.col(q);
    d_mean.col(q) += 2 * weights_[q] * d_psi0 * mean;
    d_weights_[q] += (d_psi0 * mean.square()).sum();
    for (Index i = 0; i < m_; ++i) {
      d_mean.col(q) += slopes_(i, q) * d_psi1.col(i);
      d_slopes_(i, q) += (d_psi1.col(i) * mean).sum();
    }
  }
  if (!block_->uncertain()) return;
  if (!d_spread_) d_cross_ = 2 * product(slopes.spread, slopes_);
  d_spread_ = &slopes.spread;
  add_linear_spread();
  for (Index q = 0; q < q_; ++q) {
    const auto variance = block_->variance.col(q);
    d_weights_[q] += (d_psi0 * variance).sum();
    d_variance.col(q) += weights_[q] * d_psi0 + 0.5 * d_cross_.col(q).dot(slopes_.col(q)) * weight;
    d_slopes_.col(q) += 0.5 * (weight * variance).sum() * d_cross_.col(q);
    for (Rbf& rbf : rbfs_) {
      const BlockColumn both = variance * rbf.rate.col(q);
      for (Index i = 0; i < m_; ++i) {
        const BlockColumn pull = 2 * d_cross_(i, q) * weight * rbf.psi.col(i);
        const BlockColumn moved = pull * (block_->mean.col(q) - Z_(i, q));
        rbf.d_log_psi.col(i) += moved * both;
        rbf.d_rate.col(q) += moved * variance;
        d_variance.col(q) += moved * rbf.rate.col(q);
        d_mean.col(q) += pull * both;
        gradient_.inducing(i, q) -= (pull * both).sum();
      }
    }
  }
}

BasisGradient ExactMoments::gradient() const {
  BasisGradient total = gradient_;
  for (Index k = 0; k < dZ_.cols(); ++k) total.inducing(k % m_, k / m_) += dZ_.col(k).sum();
  if (!linear_) return total;
  Matrix d_slopes = d_slopes_;
  if (d_spread_) d_slopes += 2 * product(*d_spread_, cross_);
  for (Index q = 0; q < q_; ++q) {
    total.inducing.col(q).head(m_) += weights_[q] * d_slopes.col(q);
    const double d_weight = d_weights_[q] + d_slopes.col(q).dot(Z_.col(q).head(m_));
    for (const Summand& summand : basis_.summands()) {
      if (summand.kind != Summand::kLinear) continue;
      const double part = d_weight * weight_of(summand, q);
      total.add_log_amplitude(summand, part);
      if (summand.own.size() > 0) total.log_parameters[summand.own_index(q)] += part;
    }
  }
  return total;
}
}  // namespace

std::unique_ptr<Moments> exact_moments(const InducingBasis& basis) {
  return std::make_unique<ExactMoments>(basis);
}
}  // namespace kernfold
