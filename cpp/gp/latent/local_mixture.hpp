#pragma once
#include "linalg/cholesky.hpp"

namespace kernfold {
// A density with one Student t component for each of n rows, shaped by that row's neighbours.
//
// With m and S the mean and covariance of a row y's k neighbours, itself included, its component
// has the centre own_share y + (1 - own_share) m and the scale matrix size^2 shared + spread S.
// S has rank below k, so a component costs O(k^2 d) to condition, by Woodbury's identity.
class LocalMixture {
 public:
  using Neighbours = Eigen::Matrix<Index, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using RowNumbers = Eigen::Matrix<Index, Eigen::Dynamic, 1>;

  // `neighbours` is (n, k + 1), nearest first: the last stands in for a row that is left out.
  // `shared` is (d, d), or (d, 1) for a diagonal matrix.
  LocalMixture(RowMatrixView rows, Vector weights, Neighbours neighbours, Matrix shared,
               Vector sizes, double spread, double own_share, double degrees_of_freedom);

  struct Conditional {
    Vector log_density;        // Of the entries that are not NaN.
    RowMatrix mean, variance;  // Of those that are; 0 elsewhere.
  };

  // Row i is conditioned as if the mixture had never had its row left_out[i], unless that is -1.
  // Components are taken nearest first, until they stop adding to the density or `most` are in.
  Conditional condition(RowMatrixView Y, const RowNumbers& left_out, Index most) const;

 private:
  class Worker;

  Index n_, d_;
  PanelMatrix rows_;
  Vector weights_;
  Neighbours neighbours_;
  Matrix shared_;
  Vector sizes_;
  double spread_, own_share_, degrees_of_freedom_;
};
}  // namespace kernfold
