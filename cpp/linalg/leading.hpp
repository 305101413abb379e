// The top of a spectrum, by whichever of a direct and an iterative method is cheaper.
// Each vector's entry of largest magnitude is positive.
#pragma once
#include <memory>

#include "linalg/rows.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace kernfold {
constexpr double kFullAccuracy = 1e-11;  // A residual, as a share of its eigenvalue.

// The k algebraically largest eigenvalues of the symmetric A (n, n), with their vectors.
// Reads the lower triangle; 1 <= k <= n.
Eigenpairs leading_eigenvectors(MatrixView A, Index k, double tolerance = kFullAccuracy,
                                const Progress& progress = unwatched);

struct Subspace {
  Vector singular_values;  // Largest first.
  Matrix basis;            // (D, k) right singular vectors.
};

// Rows whose principal axes may be asked for several times, with the work that those share.
// Tall, wide and sparse data each take time linear in the longer side, and never form its square.
class Scatter {
 public:
  using Pointer = std::shared_ptr<Scatter>;

  // This centres X (n, D), whose squares must not overflow.
  explicit Scatter(const Rows& X);

  // For an X that holds the rows of the first part and then those of the second. Its Gram matrix is
  // then the sum of theirs. With `separately`, each part is centred on its own mean.
  Scatter(const Rows& X, Pointer first, Pointer second, bool separately);

  // Whether the rows' unit and offset cost no digits. If not, use a centred and rescaled copy.
  bool is_tame() const;

  // The k leading principal axes of each set, or fewer if its rank is lower; side by side where
  // that uses the threads better.
  static std::vector<Subspace> axes(const std::vector<Pointer>& sets, Index k, double tolerance,
                                    const Progress& progress);

  // At most how many numbers the Gram matrices will take for that.
  static double gram_size(const std::vector<Pointer>& sets, Index k);

  const Rows& rows() const { return centred_; }

 private:
  void form_gram(const Progress& progress);
  Subspace leading(Index k, double tolerance, const Progress& progress) const;

  Vector mean_;
  Rows centred_;
  double squares_;  // The sum of all, before centring.
  Pointer first_, second_;
  Vector apart_;  // The parts' means, as they remain after centring, differ by this.
  Matrix gram_;   // Of the centred columns, once it has been worth forming.
};

// Flips each column whose entry of largest magnitude is negative, and returns the signs applied.
Vector fix_signs(Matrix& V);
}  // namespace kernfold
