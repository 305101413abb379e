// Gaussian process classification by Laplace's method (Rasmussen and Williams 2006, 3.4 and 5.5).
//
// The process is seen through m inducing inputs Z: f = Phi w with w ~ N(0, I), where
// Phi = k(X, Z) L^-T and L L' = k(Z, Z). That is exact when Z is all of X, and costs O(n m^2)
// in place of O(n^3). The kernel's white noise is the jitter on k(Z, Z).
#pragma once
#include <memory>

#include "gp/covariance/covariance.hpp"
#include "gp/likelihood.hpp"
#include "linalg/cholesky.hpp"

namespace kernfold {
// Each column of `targets` (n, c) holds zeros and ones, drawn with the probability sigmoid(f) from
// a process of its own. The gradient is the full one: it includes the movement of the modes, and
// of Z, which is the rows `inducing` of X.
class LaplaceLikelihood final : public Likelihood {
 public:
  // The search for a mode ends at a Newton decrement of `tolerance`. The value errs by about its
  // square root.
  LaplaceLikelihood(Matrix targets, Covariance covariance, std::vector<Index> inducing,
                    double tolerance);

  Index count_rows() const override { return targets_.rows(); }
  Index count_theta() const override { return covariance_.count_theta(); }
  std::optional<double> evaluate(RowMatrixView X, VectorView theta, RowMatrix* dX,
                                 Vector* d_theta) override;

  // After evaluate(): each column's mode of w, (m, c), and its precision there, (m, m c).
  const Matrix& modes() const { return modes_; }
  Matrix precisions();

 private:
  // The workspace of one group of columns.
  struct Worker {
    Worker(Index n, Index m);
    Cholesky H;                       // I + Phi' diag(curvature) Phi
    Eigen::ArrayXd slope, curvature;  // Of log p(t | f), padded with zeros; the second negated.
    Eigen::ArrayXd probability;
    PanelMatrix weighted, solved, d_features;
    double value = 0;
  };

  double log_joint(Index column, const Vector& w, Worker& worker) const;
  bool factor_precision(Worker& worker) const;
  std::optional<double> find_mode(Index column, Worker& worker);
  void add_feature_gradient(Index column, Worker& worker) const;
  void pull_back(PanelMatrix& d_features, RowMatrix* dX, Vector* d_theta, int threads) const;

  Matrix targets_;
  Covariance covariance_;
  std::vector<Index> inducing_;
  double tolerance_;
  int threads_ = 1;  // For the work of one column.
  Points X_, Z_;
  Cholesky L_;
  PanelMatrix features_, transposed_;  // Phi and Phi'.
  Matrix modes_;                       // They also start the next evaluation's search.
  std::vector<std::unique_ptr<Worker>> workers_;
};

// The processes at new inputs, given the inducing inputs Z and a LaplaceLikelihood's modes and
// precisions. Immutable, so threads share it.
class LaplacePredictor {
 public:
  LaplacePredictor(Covariance covariance, RowMatrixView Z, Matrix modes, MatrixView precisions);

  // The mean and variance of each process at the rows of X, both (rows, c).
  std::pair<RowMatrix, RowMatrix> predict(RowMatrixView X) const;

 private:
  Covariance covariance_;
  Points Z_;
  Matrix modes_;
  std::shared_ptr<const Cholesky> L_;
  std::vector<std::shared_ptr<Cholesky>> H_;
};
}  // namespace kernfold
