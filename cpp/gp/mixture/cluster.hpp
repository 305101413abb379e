#pragma once
#include "linalg/types.hpp"

namespace kernfold {
double log_gamma(double x);  // Safe on any thread.

// A cluster's precision R is Wishart(I / scatter, degrees), and its mean N(0, (strength R)^-1).
struct ClusterPrior {
  double strength, degrees, scatter;  // r, nu and S of Iwata et al. (2013), before any point.
};

// The points of one Gaussian cluster, with its mean and precision integrated out.
// Points are arrays of q numbers. Only precision() allocates after construction.
class Cluster {
 public:
  Cluster(Index q, ClusterPrior prior);

  Index size() const { return n_; }
  void clear();
  void add(const double* x) { update(x, 1); }
  void remove(const double* x) { update(x, -1); }

  double log_marginal() const;                   // log p(its points)
  double log_predictive(const double* x) const;  // log p(x | its points), a Student t.

  // Adds the gradient of log_marginal() by x, which is one of its points.
  void add_gradient(const double* x, double* dx) const;

  Matrix precision() const;  // The expected one, given its points.

 private:
  void update(const double* x, int sign);
  void factor() const;
  double whiten(const double* x) const;  // work_ = L^-1 (x - u). Returns its squared length.

  ClusterPrior prior_;
  Index q_, n_ = 0;
  Vector u_;
  Matrix S_;  // The lower triangle.

  // S = L L', factored when it is next needed. The diagonal holds reciprocals.
  mutable Matrix L_;
  mutable Vector work_;
  mutable double log_determinant_ = 0, log_peak_ = 0;
  mutable bool factored_ = false;
};
}  // namespace kernfold
