// The kernel's moments under Gaussian inputs x_n ~ N(mean_n, diag(variance_n)):
//
//   psi0_n = E k(x_n, x_n),    psi1_n = E k(Z, x_n),    C_n = Cov k(Z, x_n).
//
// Titsias and Lawrence (2010) sum Psi2 = psi1 psi1' + C instead. With long length scales or close
// inducing points, K_u^-1 magnifies the rounding error of that sum until the bound is meaningless.
#pragma once
#include <memory>

#include "gp/sparse/basis.hpp"
#include "gp/sparse/block.hpp"

namespace kernfold {
struct InputBlock {
  BlockArray mean, variance;  // Known inputs have a variance with no columns.
  BlockColumn weight;         // Zero in the padding.
  Index first_row;            // In the whole data set.

  bool uncertain() const { return variance.cols() > 0; }
};

// The derivatives of an objective by the moments.
struct MomentSlopes {
  double psi0;           // By the sum of weight_n psi0_n.
  const Matrix& spread;  // By the sum of weight_n C_n; symmetric.
};

// A workspace for one thread and one pass, which takes sums over the blocks that it is shown.
class Moments {
 public:
  virtual ~Moments() = default;

  // Sets psi0, without the noise, and psi1 (kBlock, m). The block must outlive the calls below.
  virtual void load(const InputBlock& block, BlockColumn& psi0, BlockArray& psi1) = 0;

  // The forward pass: adds weight_n C_n for the loaded block; and the total.
  virtual void add_spread() = 0;
  virtual Matrix spread() const = 0;

  // The backward pass: sets the gradient by the loaded block's inputs and adds that by the basis;
  // and the total. d_psi1 is zero in the padding, and `slopes` is the same for every block.
  virtual void pull_back(const BlockArray& d_psi1, MomentSlopes slopes, BlockArray& d_mean,
                         BlockArray& d_variance) = 0;
  virtual BasisGradient gradient() const = 0;
};

// In closed form, for sums of RBF, linear and constant parts.
std::unique_ptr<Moments> exact_moments(const InducingBasis& basis);

// For any kernel, as averages over fixed draws whose mean and covariance are exactly right.
std::unique_ptr<Moments> sampled_moments(const InducingBasis& basis);

inline std::unique_ptr<Moments> make_moments(const InducingBasis& basis) {
  return basis.has_exact_moments() ? exact_moments(basis) : sampled_moments(basis);
}
}  // namespace kernfold
