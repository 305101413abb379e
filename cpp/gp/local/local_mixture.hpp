#pragma once
#include <memory>

#include "linalg/types.hpp"

namespace kernfold {
namespace local {
struct Cloud;
class Shapes;
}  // namespace local

// A density with one Student t component for each of n rows, shaped by that row's neighbours.
//
// With m and S the mean and covariance of a row y's k neighbours, itself included, its component
// has the centre own_share y + (1 - own_share) m and the scale matrix size^2 shared + spread S.
// Threads may share it.
class LocalMixture {
 public:
  using Neighbours = Eigen::Matrix<Index, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using RowNumbers = Eigen::Matrix<Index, Eigen::Dynamic, 1>;

  // `neighbours` is (n, k + 1), nearest first: the last stands in for a row that is left out.
  // `shared` is (d, d), or (d, 1) for a diagonal matrix.
  LocalMixture(RowMatrixView rows, Vector weights, Neighbours neighbours, Matrix shared,
               Vector sizes, double spread, double own_share, double degrees_of_freedom);

  struct Conditional {
    Vector log_density;        // Of the entries that are not NaN; 0 if there are none.
    RowMatrix mean, variance;  // Of those that are; 0 elsewhere. With no columns unless asked for.
  };

  // Row i is conditioned as if the mixture had never had its row left_out[i], unless that is -1.
  // Components are taken nearest first, until they stop adding to the density or `most` are in.
  // `moments` is 0 for the density alone, 1 for means too and 2 for variances as well.
  // A row's results are the same, to the bit, whatever rows come with it.
  Conditional condition(RowMatrixView Y, const RowNumbers& left_out, Index most, int moments) const;

  // For each of its own rows, the `count` nearest by the shared matrix's Mahalanobis distance.
  Neighbours nearest(Index count) const;

 private:
  class Worker;

  std::shared_ptr<const local::Cloud> cloud_;
  std::shared_ptr<const local::Shapes> shapes_;
  Vector weights_;
  double degrees_of_freedom_, all_weights_;
};
}  // namespace kernfold
