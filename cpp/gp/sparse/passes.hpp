// The two passes over the rows that every bound with inducing points is made of. Each gives sums,
// so rows may be split in any way: across threads, into minibatches, or across machines.
//
// Column d of Y is p(x)' e_d + a remainder + noise, with q(e_d) = N(mean_d, covariance). A row has
// precision b_n, and a share w_n of its entries is observed. Its term of the bound (Hensman et al.
// 2013), with p_n = E p(x_n), C_n = Cov p(x_n) and r_n the observed residuals, is
//
//   w_n D / 2 ln(b_n / 2 pi) - b_n / 2 |r_n|^2 - b_n w_n / 2 sum_d share_d mean_d' C_n mean_d
//                            - b_n w_n D / 2 (psi0_n - tr((I - covariance) (p_n p_n' + C_n))).
//
// w_n share_d stands in for whether entry (n, d) is observed. That is exact for complete rows and
// for known inputs, and otherwise saves a factor of D in the cost of gaps.
#pragma once
#include "gp/sparse/basis.hpp"

namespace kernfold {
struct Observations {
  RowMatrixView Y;         // NaN where unobserved.
  RowMatrixView mean;      // Of the inputs.
  RowMatrixView variance;  // Positive; or with no columns, for known inputs.
  VectorView extra_noise;  // A variance for each row, or empty. Only for known inputs.
  Index first = 0;         // The number of the first row in the whole data set.
};

struct InducingPosterior {
  Matrix mean;        // (m, D)
  Matrix covariance;  // (m, m)
  Vector shares;      // (D): how often each column is observed, relative to the average column.
};

struct Statistics {
  Matrix gram;      // sum b w p p'
  Matrix spread;    // sum b w C
  Matrix pull;      // sum b p r'
  double rest = 0;  // The terms of the bound that those three leave out.

  void operator+=(const Statistics& other) {
    gram += other.gram, spread += other.spread, pull += other.pull, rest += other.rest;
  }
};

// Residuals are taken from the functions with these `weights` (m, D), or from zero if it is empty.
// If given, `features` (m, n) is set to the columns sqrt(b_n) p_n.
Statistics sum_statistics(const InducingBasis& basis, const Observations& rows,
                          const Matrix& weights, Matrix* features = nullptr);

// The gradient of the rows' terms, holding q, L and the precision in `spread` fixed. Sets the
// gradients by the inputs unless they are null.
BasisGradient sum_gradients(const InducingBasis& basis, const Observations& rows,
                            const InducingPosterior& q, RowMatrix* d_mean, RowMatrix* d_variance);

// Adds what sum_gradients() held fixed, for a q that is the best one given the statistics.
void finish_gradient(const InducingBasis& basis, const Statistics& statistics,
                     const InducingPosterior& q, BasisGradient& gradient);

// Twice the derivative of the bound by `spread`.
Matrix spread_slope(const InducingPosterior& q);

void check_shapes(const InducingBasis& basis, const InducingPosterior& q);
void check_shapes(const InducingBasis& basis, const Statistics& statistics, Index columns);
}  // namespace kernfold
