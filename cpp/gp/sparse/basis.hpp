#pragma once
#include <vector>

#include "gp/posterior.hpp"

namespace kernfold {
// One part of a kernel that has been multiplied out into a sum. Indices are of the Covariance's
// parameters.
struct Summand {
  enum Kind { kNoise, kConstant, kLinear, kRbf, kOther };
  Kind kind;
  std::vector<Index> factors;  // Their product is the amplitude.
  Range own;                   // The length scales or weights: one in all, or one a dimension.

  Index own_index(Index q) const { return own.begin + (own.size() > 1 ? q : 0); }
};

// A gradient by the inducing inputs and by the logarithms of all the kernel's parameters.
struct BasisGradient {
  Matrix inducing;
  Vector log_parameters;

  void operator+=(const BasisGradient& other) {
    inducing += other.inducing;
    log_parameters += other.log_parameters;
  }
  void add_log_amplitude(const Summand& summand, double amount) {
    for (Index factor : summand.factors) log_parameters[factor] += amount;
  }
};

// A kernel and inducing inputs Z (m, q), with K_u = k(Z, Z) + jitter = L L'. The functions
// p(x) = L^-1 k(Z, x) are the basis in which everything else here is written.
class InducingBasis {
 public:
  // Relative to the mean of K_u's diagonal. It can be this small because the mean and the
  // covariance of k(Z, x) are whitened separately.
  static constexpr double kJitter = 1e-8;

  // A kernel with a kOther part averages over at least `draws` points for an uncertain input.
  InducingBasis(Covariance covariance, std::vector<Summand> summands, Index draws);

  // False if K_u cannot be factored, after which nothing else may be called until it succeeds.
  bool move_to(RowMatrixView Z, VectorView theta);

  bool ready() const { return ready_; }
  Index size() const { return Z_.n; }
  Index dimensions() const { return Z_.values.cols(); }
  const Points& inducing() const { return Z_; }
  const Covariance& covariance() const { return covariance_; }
  const std::vector<Summand>& summands() const { return summands_; }
  const Cholesky& factor() const { return *factor_; }
  const Matrix& inverse_factor() const { return inverse_; }  // L^-1
  double amplitude(const Summand& summand) const;
  double noise() const;
  double jitter() const { return jitter_; }
  bool has_exact_moments() const;
  Index draws() const { return draws_; }

  Matrix cross_covariance(const Points& X) const;                   // k(X, Z)
  Matrix whiten(MatrixView A) const { return factor_->whiten(A); }  // L^-1 A
  Matrix unwhiten(MatrixView A) const;                              // L^-T A L^-1

  // The process whose weights on p(x) have this mean (m, d) and covariance (m, m).
  Posterior posterior(MatrixView mean, MatrixView covariance) const;

  BasisGradient zero_gradient() const;
  void add_noise_gradient(double by_noise, BasisGradient& gradient) const;

  // Adds the gradient of sum(W o K_u), optionally holding the first argument of k(Z, Z) still.
  void add_gradient(Matrix W, bool move_first, BasisGradient& gradient) const;

 private:
  Covariance covariance_;
  std::vector<Summand> summands_;
  Index draws_;
  Points Z_, copy_;  // Two objects, so that k(Z, Z) leaves the noise out.
  std::shared_ptr<Cholesky> factor_;
  Matrix inverse_;
  double jitter_ = 0;
  bool ready_ = false;
};
}  // namespace kernfold
