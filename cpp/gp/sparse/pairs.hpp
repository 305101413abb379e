// The loops over pairs of inducing points, where nearly all of a Bayesian GPLVM's time goes.
//
// The covariance of two RBFs centred on z_i and z_j is psi_i psi'_j expm1(rho), where
//
//   rho = r_i + r'_j - sum_q alpha_q (z_iq - z_jq)^2 / 2
//
// and psi, r and alpha depend on the row. So a pair costs q multiplications and one exponential.
#pragma once
#include "gp/sparse/block.hpp"

namespace kernfold {
using LaneSums = Eigen::Array<double, kLanes, Eigen::Dynamic>;  // Each column is yet to be summed.

struct PairTerms {
  const Matrix& Z;
  const BlockColumn& weight;
  const BlockArray& alpha;   // (kBlock, q)
  const BlockArray* psi[2];  // (kBlock, m), for each of the two RBFs.
  const BlockArray* r[2];    // Likewise.

  bool symmetric() const { return psi[0] == psi[1]; }  // An RBF with itself.
};

// Sums to add to, shaped like the terms. For symmetric terms both sides are one array.
struct PairGradient {
  BlockArray& alpha;
  BlockArray* log_psi[2];
  BlockArray* r[2];
  LaneSums& Z;  // Column q * m + i is for Z(i, q).
};

// Adds to `half` (m, m), so that half + half' gains the weighted sum over the rows of all the
// covariances between the two RBFs, in both orders if they differ.
void add_pairs(const PairTerms& terms, Matrix& half);

// Adds the gradient of sum(G o that gain), for a symmetric G.
void pull_back_pairs(const PairTerms& terms, const Matrix& G, const PairGradient& gradient);
}  // namespace kernfold
