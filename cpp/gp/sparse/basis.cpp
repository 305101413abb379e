#include "gp/sparse/basis.hpp"

#include "gp/sparse/block.hpp"
#include "linalg/product.hpp"

namespace kernfold {
InducingBasis::InducingBasis(Covariance covariance, std::vector<Summand> summands, Index draws)
    : covariance_(std::move(covariance)), summands_(std::move(summands)), draws_(draws) {
  require(0 < draws && draws <= 4096, "The number of draws must be from 1 to 4096.");
  const Index count = covariance_.count_parameters();
  for (const Summand& summand : summands_) {
    bool valid = 0 <= summand.own.begin && summand.own.size() >= 0 && summand.own.end <= count;
    for (Index factor : summand.factors) valid &= 0 <= factor && factor < count;
    require(valid && (summand.kind != Summand::kRbf || summand.own.size() > 0),
            "No such hyperparameter.");
  }
}

bool InducingBasis::move_to(RowMatrixView Z, VectorView theta) {
  ready_ = false;
  require(Z.size() > 0, "There must be at least one inducing point.");
  covariance_.check_dimensions(Z.cols());
  for (const Summand& summand : summands_)
    require(summand.own.size() <= 1 || summand.own.size() == Z.cols(), "No such hyperparameter.");
  covariance_.set_theta(theta);
  Z_.assign(Z);
  copy_.assign(Z);
  const Index m = size();
  if (factor_.use_count() != 1 || factor_->size() != m) factor_ = std::make_shared<Cholesky>(m);
  Matrix K = cross_covariance(copy_);
  jitter_ = kJitter * K.diagonal().mean() + 1e-300;
  K.diagonal().array() += jitter_;
  if (!factor_->factor(K)) return false;
  inverse_ = whiten(Matrix::Identity(m, m));
  return ready_ = true;
}

double InducingBasis::amplitude(const Summand& summand) const {
  double amplitude = 1;
  for (Index factor : summand.factors) amplitude *= covariance_.parameters()[factor];
  return amplitude;
}

double InducingBasis::noise() const {
  double noise = 0;
  for (const Summand& summand : summands_)
    if (summand.kind == Summand::kNoise) noise += amplitude(summand);
  return noise;
}

bool InducingBasis::has_exact_moments() const {
  return std::none_of(summands_.begin(), summands_.end(),
                      [](const Summand& summand) { return summand.kind == Summand::kOther; });
}

Matrix InducingBasis::cross_covariance(const Points& X) const {
  PanelMatrix K(X.n, size());
  covariance_.fill(X, Z_, whole(K), K);
  return K.to_dense(X.n, size());
}

Matrix InducingBasis::unwhiten(MatrixView A) const {
  return product_tn(inverse_, product(A, inverse_));
}

Posterior InducingBasis::posterior(MatrixView mean, MatrixView covariance) const {
  require(ready_ && mean.rows() == size() && covariance.rows() == size(),
          "The posterior does not match the inducing points.");
  return {covariance_, RowMatrix(Z_.values.topRows(size())), factor_, product_tn(inverse_, mean),
          covariance};
}

BasisGradient InducingBasis::zero_gradient() const {
  return {Matrix::Zero(Z_.values.rows(), dimensions()),
          Vector::Zero(covariance_.count_parameters())};
}

void InducingBasis::add_noise_gradient(double by_noise, BasisGradient& gradient) const {
  for (const Summand& summand : summands_)
    if (summand.kind == Summand::kNoise)
      gradient.add_log_amplitude(summand, by_noise * amplitude(summand));
}

void InducingBasis::add_gradient(Matrix W, bool move_first, BasisGradient& gradient) const {
  W.diagonal().array() += kJitter * W.diagonal().mean();
  const PanelMatrix weights(W);
  covariance_.add_gradient(copy_, Z_, whole(weights), weights,
                           {gradient.log_parameters.data(),
                            move_first ? &gradient.inducing : nullptr, &gradient.inducing});
}
}  // namespace kernfold
