#pragma once
#include <memory>

#include "gp/covariance/covariance.hpp"
#include "linalg/cholesky.hpp"

namespace kernfold {
// The factor of k(X, X) + diag(extra_noise), which may be empty. Throws if there is none.
std::shared_ptr<Cholesky> factor_covariance(const Covariance& covariance, RowMatrixView X,
                                            const Vector& extra_noise);

// k(X, X) without the white noise.
Matrix signal_covariance(const Covariance& covariance, RowMatrixView X);

// A Gaussian process given data. With k = k(inputs, x), a new observation at x has the mean
// weights' k and, in every column, the variance k(x, x) - k' K^-1 k, noise included.
// Immutable, so threads share it. A point's results depend on those beside it only in rounding.
class Posterior {
 public:
  // `inputs` is (n, q), `factor` is that of K, and `weights` is K^-1 Y, (n, d).
  // Inducing points have whitened values that are still uncertain, with the covariance
  // `uncertainty` (n, n). The variance then gains p' uncertainty p, where p = L^-1 k.
  Posterior(Covariance covariance, RowMatrixView inputs, std::shared_ptr<const Cholesky> factor,
            MatrixView weights, MatrixView uncertainty = Matrix());

  Index count_inputs() const { return inputs_.n; }
  Index input_width() const { return inputs_.values.cols(); }
  Index output_width() const { return output_width_; }

  struct Prediction {
    RowMatrix mean;
    Vector variance;  // Empty if not asked for.
  };

  // Holds O(n) numbers for each thread, however many rows X has.
  Prediction predict(RowMatrixView X, bool with_variance) const;
  std::pair<RowMatrix, Matrix> joint(RowMatrixView X) const;  // The mean and the covariance.

  // Predictions for up to kTile points at a time, and their gradients, on one thread.
  class Batch {
   public:
    explicit Batch(const Posterior& posterior) : posterior_(posterior) {}
    // The mean goes to `rows` instead, if that is given.
    const Prediction& predict(RowMatrixView X, bool with_variance, double* rows = nullptr);

    // After predict() with variances: the gradient, by X, of a function of that prediction.
    RowMatrix pull_back(const RowMatrix& d_mean, const Vector& d_variance);

    // After predict(): k(X, inputs) L^-T, and that times I - uncertainty.
    const PanelMatrix& whitened() const { return posterior_.uncertain() ? whitened_ : K_; }
    const PanelMatrix& shrunk() const { return K_; }

   private:
    const Posterior& posterior_;
    Points X_;
    PanelMatrix K_, whitened_, outputs_;
    Prediction prediction_;
  };

 private:
  template <class Visit>
  void for_each_batch(RowMatrixView X, bool with_variance, RowMatrix& mean, Visit visit) const;

  Prediction predict_few(RowMatrixView X, bool with_variance) const;
  bool uncertain() const { return uncertainty_.rows() > 0; }

  Covariance covariance_;
  Points inputs_;
  std::shared_ptr<const Cholesky> factor_;
  Index output_width_;
  PanelMatrix weights_, transposed_weights_, uncertainty_;
};
}  // namespace kernfold
