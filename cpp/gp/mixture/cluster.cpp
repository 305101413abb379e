#include "gp/mixture/cluster.hpp"

#include <cmath>

namespace kernfold {
namespace {
constexpr double kLogPi = 1.1447298858494001741;
}

// std::lgamma writes a global sign, which chains on several threads would race on.
double log_gamma(double x) {
  int sign;
  return ::lgamma_r(x, &sign);
}

Cluster::Cluster(Index q, ClusterPrior prior)
    : prior_(prior), q_(q), u_(q), S_(q, q), L_(q, q), work_(q) {
  require(prior.strength > 0 && prior.scatter > 0 && prior.degrees > q - 1,
          "A cluster's prior needs a positive strength and scatter, and over q - 1 degrees.");
  clear();
}

void Cluster::clear() {
  n_ = 0, factored_ = false;
  u_.setZero();
  S_.setZero();
  S_.diagonal().setConstant(prior_.scatter);
}

void Cluster::update(const double* x, int sign) {
  const double before = prior_.strength + n_, after = prior_.strength + (n_ + sign);
  n_ += sign, factored_ = false;
  if (n_ == 0) return clear();
  for (Index i = 0; i < q_; ++i) {
    work_[i] = x[i] - u_[i];
    u_[i] += sign * work_[i] / after;
    for (Index j = 0; j <= i; ++j) S_(i, j) += sign * before / after * work_[i] * work_[j];
  }
}

// Written out, because a library call costs more than the whole of a 2 x 2 factorisation.
void Cluster::factor() const {
  if (factored_) return;
  log_determinant_ = 0;
  for (Index i = 0; i < q_; ++i)
    for (Index j = 0; j <= i; ++j) {
      double rest = S_(i, j);
      for (Index k = 0; k < j; ++k) rest -= L_(i, k) * L_(j, k);
      if (j < i) {
        L_(i, j) = rest * L_(j, j);
      } else {
        rest = std::max(rest, prior_.scatter);  // Only rounding could take a pivot below it.
        L_(i, i) = 1 / std::sqrt(rest);
        log_determinant_ += std::log(rest);
      }
    }
  const double r = prior_.strength + n_, nu = prior_.degrees + n_;
  log_peak_ = log_gamma((nu + 1) / 2) - log_gamma((nu + 1 - q_) / 2) - log_determinant_ / 2 +
              q_ * (std::log(r / (r + 1)) - kLogPi) / 2;
  factored_ = true;
}

double Cluster::whiten(const double* x) const {
  factor();
  double length = 0;
  for (Index i = 0; i < q_; ++i) {
    double rest = x[i] - u_[i];
    for (Index k = 0; k < i; ++k) rest -= L_(i, k) * work_[k];
    work_[i] = rest * L_(i, i);
    length += work_[i] * work_[i];
  }
  return length;
}

double Cluster::log_marginal() const {
  factor();
  const double nu = prior_.degrees + n_;
  double value = q_ * (std::log(prior_.strength / (prior_.strength + n_)) - n_ * kLogPi +
                       prior_.degrees * std::log(prior_.scatter));
  value = (value - nu * log_determinant_) / 2;
  for (Index i = 0; i < q_; ++i)
    value += log_gamma((nu - i) / 2) - log_gamma((prior_.degrees - i) / 2);
  return value;
}

double Cluster::log_predictive(const double* x) const {
  const double r = prior_.strength + n_, length = whiten(x);
  return log_peak_ - (prior_.degrees + n_ + 1) / 2 * std::log(1 + length * r / (r + 1));
}

void Cluster::add_gradient(const double* x, double* dx) const {
  whiten(x);
  for (Index i = q_ - 1; i >= 0; --i) {
    for (Index k = i + 1; k < q_; ++k) work_[i] -= L_(k, i) * work_[k];
    work_[i] *= L_(i, i);
    dx[i] -= (prior_.degrees + n_) * work_[i];
  }
}

// The gradient at x is minus the precision times x - u.
Matrix Cluster::precision() const {
  Matrix negated = Matrix::Zero(q_, q_);
  for (Index a = 0; a < q_; ++a)
    add_gradient(Vector(u_ + Vector::Unit(q_, a)).data(), negated.col(a).data());
  return -negated;
}
}  // namespace kernfold
