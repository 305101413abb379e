#pragma once
#include "gp/covariance/covariance.hpp"
#include "gp/drift.hpp"
#include "gp/gaussian.hpp"
#include "gp/likelihood.hpp"

namespace kernfold {
// Columns of Y that are observed in the same rows.
struct Pattern {
  std::vector<Index> rows, columns;
};

// Groups the columns of Y by where they are not NaN. Columns that are all NaN are left out.
std::vector<Pattern> find_patterns(RowMatrixView Y);

// A Fill with k(X, X) + diag(extra_noise). It refers to its arguments.
struct CovarianceFill {
  const Covariance& covariance;
  const Points& X;
  const Vector& extra_noise;  // One for each row of X, or empty.
  void operator()(PanelMatrix& K, Tile tile, int thread) const;
};

// Each column of Y (n, d) is drawn from N(0, k(X, X) + diag(extra_noise)); Lawrence (2005).
// NaNs in Y are unobserved: each pattern of them costs one factorisation, in a shared workspace.
// After the first call with inputs of some width, further calls allocate nothing.
class ExactLikelihood final : public Likelihood {
 public:
  ExactLikelihood(RowMatrixView Y, Covariance covariance, const Vector& extra_noise = {});

  // The scaled model of Grochow et al. (2004): each column is multiplied by a weight of its own,
  // which every evaluation sets to its optimum under a half-normal prior of this precision.
  ExactLikelihood(RowMatrixView Y, Covariance covariance, double weight_precision);

  // Adds a Drift at these times, one for each row. The logarithm of its variance ends theta.
  void add_drift(VectorView times);

  Index count_rows() const override { return n_; }
  Index count_theta() const override { return covariance_.count_theta() + drifts_; }
  std::optional<double> evaluate(RowMatrixView X, VectorView theta, RowMatrix* dX,
                                 Vector* d_theta) override;

  // The scaled model's weights at the last evaluation; otherwise ones.
  const Vector& weights() const { return weights_; }

  // For outputs that are themselves unknowns: evaluates at a complete Y of the same shape in place
  // of the complete one that it was built with, and gives the gradient by Y too.
  std::optional<double> evaluate(RowMatrixView X, RowMatrixView Y, VectorView theta, RowMatrix& dX,
                                 RowMatrix& dY, Vector& d_theta);

 private:
  struct Part {
    std::vector<Index> rows, columns;
    Outputs Y;
    Vector extra_noise;
    Points X;
    Drift drift = {};
  };
  struct PartialSums {
    Vector d_log_parameters;
    Matrix dX;
    double d_drift;
  };

  void add_gradients(const Part& part, int threads, RowMatrix* dX, Vector* d_theta);

  Index n_;
  Covariance covariance_;
  GaussianDensity density_;
  Vector weights_;
  bool drifts_ = false;
  double drift_variance_ = 0;
  std::vector<Part> parts_;
  std::vector<PartialSums> sums_;  // One for each group of tiles.
};
}  // namespace kernfold
