#include <cmath>
#include <random>

#include "gp/sparse/moments.hpp"

namespace kernfold {
namespace {
// Rows take turns among this many sets of draws, so that the errors of the sets average out.
constexpr Index kSets = 48;

// Column s * q + j holds dimension j of set s. With their negatives, a set's rows have a mean of
// exactly 0 and a covariance of exactly I; otherwise an optimiser would hide variance from them.
Matrix standard_draws(Index rows, Index q) {
  std::mt19937_64 engine;  // Its output is standardised, unlike that of the distributions.
  const auto uniform = [&] { return ((engine() >> 11) + 0.5) * 0x1p-53; };
  Matrix draws(rows, kSets * q);
  for (Index col = 0; col < draws.cols(); ++col) {
    for (double& draw : draws.col(col)) {
      const double radius = std::sqrt(-2 * std::log(uniform()));
      draw = radius * std::cos(2 * static_cast<double>(EIGEN_PI) * uniform());
    }
    for (Index earlier = col - col % q; earlier < col; ++earlier)
      draws.col(col) -= draws.col(col).dot(draws.col(earlier)) * draws.col(earlier);
    draws.col(col).normalize();
  }
  return std::sqrt(rows) * draws;
}

const Matrix& cached_draws(Index rows, Index q) {
  thread_local Matrix draws;
  if (draws.rows() != rows || draws.cols() != kSets * q) draws = standard_draws(rows, q);
  return draws;
}

class SampledMoments final : public Moments {
 public:
  explicit SampledMoments(const InducingBasis& basis)
      : basis_(basis),
        m_(basis.size()),
        q_(basis.dimensions()),
        panels_(kBlock, m_),
        product_(kBlock, m_),
        gradient_(basis.zero_gradient()) {}

  void load(const InputBlock& block, BlockColumn& psi0, BlockArray& psi1) override {
    block_ = &block;
    draw_points();
    psi0.setConstant(-basis_.noise());
    psi1.setZero(kBlock, m_);
    for (Draw& draw : draws_) {
      basis_.covariance().fill(draw.X, basis_.inducing(), whole(panels_), panels_);
      draw.deviation.resize(kBlock, m_);
      unpack(panels_, draw.deviation);
      psi1 += share() * draw.deviation;
      psi0 += share() * basis_.covariance().diagonal(draw.X).array();
    }
    if (!block.uncertain()) return;
    for (Draw& draw : draws_) draw.deviation -= psi1;
  }

  void add_spread() override {
    if (spread_.rows() == 0) spread_.resize(m_, m_), transposed_.resize(m_, kBlock);
    const BlockColumn roots = (share() * block_->weight).sqrt();
    for (const Draw& draw : draws_) {
      scratch_ = draw.deviation.colwise() * roots;
      transposed_.assign(scratch_.transpose());
      add_product(spread_, lower_half(spread_), transposed_, transposed_, {0, kBlock});
    }
  }

  Matrix spread() const override { return from_lower(spread_, m_); }

  void pull_back(const BlockArray& d_psi1, MomentSlopes slopes, BlockArray& d_mean,
                 BlockArray& d_variance) override {
    if (block_->uncertain() && d_spread_.rows() == 0) d_spread_ = PanelMatrix(slopes.spread);
    d_mean.setZero(kBlock, q_);
    d_variance.setZero(kBlock, q_);
    const Vector d_psi0 = share() * slopes.psi0 * block_->weight;
    basis_.add_noise_gradient(-slopes.psi0 * block_->weight.sum(), gradient_);
    panels_.set_zero();
    for (const Draw& draw : draws_) {
      product_.assign(share() * d_psi1);
      if (block_->uncertain()) {
        panels_.assign(scratch_ = draw.deviation.colwise() * (2 * share() * block_->weight));
        add_product(product_, panels_, d_spread_);
      }
      dX_.setZero(kBlock, q_);
      double* d_log_parameters = gradient_.log_parameters.data();
      basis_.covariance().add_gradient(draw.X, basis_.inducing(), whole(product_), product_,
                                       {d_log_parameters, &dX_, &gradient_.inducing});
      basis_.covariance().add_diagonal_gradient(draw.X, d_psi0, {d_log_parameters, &dX_, &dX_});
      d_mean += dX_.array();
      if (block_->uncertain()) d_variance += dX_.array() * draw.standard;
    }
    if (block_->uncertain()) d_variance *= 0.5 / block_->variance.sqrt();
  }

  BasisGradient gradient() const override { return gradient_; }

 private:
  struct Draw {
    Points X;
    BlockArray standard, deviation;  // Of the input from its mean, and of k(Z, x) from psi1.
  };

  double share() const { return 1.0 / draws_.size(); }

  void draw_points() {
    if (!block_->uncertain()) {
      draws_.resize(1);
      return draws_[0].X.assign(block_->mean.matrix());
    }
    const Index pairs = std::max(q_, count_pieces(basis_.draws(), 2));
    const Matrix& standard = cached_draws(pairs, q_);
    const BlockArray deviation = block_->variance.sqrt();
    draws_.resize(2 * pairs);
    for (Index k = 0; k < pairs; ++k) {
      BlockArray& own = draws_[2 * k].standard;
      own.resize(kBlock, q_);
      for (Index i = 0; i < kBlock; ++i)
        own.row(i) = standard.row(k).segment((block_->first_row + i) % kSets * q_, q_);
      draws_[2 * k + 1].standard = -own;
    }
    for (Draw& draw : draws_) draw.X.assign((block_->mean + deviation * draw.standard).matrix());
  }

  const InducingBasis& basis_;
  const Index m_, q_;
  const InputBlock* block_ = nullptr;
  std::vector<Draw> draws_;
  PanelMatrix panels_, product_, transposed_, spread_, d_spread_;
  BlockArray scratch_;
  Matrix dX_;
  BasisGradient gradient_;
};
}  // namespace

std::unique_ptr<Moments> sampled_moments(const InducingBasis& basis) {
  return std::make_unique<SampledMoments>(basis);
}
}  // namespace kernfold
