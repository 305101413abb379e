#pragma once
#include "gp/covariance/covariance.hpp"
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

  Index count_rows() const override { return n_; }
  Index count_theta() const override { return covariance_.count_theta(); }
  std::optional<double> evaluate(RowMatrixView X, VectorView theta, RowMatrix* dX,
                                 Vector* d_theta) override;

 private:
  struct Part {
    std::vector<Index> rows;
    Outputs Y;
    Vector extra_noise;
    Points X;
  };
  struct PartialSums {
    Vector d_log_parameters;
    Matrix dX;
  };

  void add_gradients(const Part& part, int threads, RowMatrix* dX, Vector* d_theta);

  Index n_;
  Covariance covariance_;
  GaussianDensity density_;
  std::vector<Part> parts_;
  std::vector<PartialSums> sums_;  // One for each group of tiles.
};
}  // namespace kernfold
