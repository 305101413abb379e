// Rows drawn from mixtures, whose components have chances in proportion to `weights`.
#pragma once
#include <cstdint>
#include <memory>

#include "linalg/types.hpp"

namespace kernfold {
// Holds copies of its arrays. Threads may share it.
class Sampler {
 public:
  class Stream;
  virtual ~Sampler() = default;

  // The draws depend on `seed` and on `first`, the number of the first row, and not on the threads.
  RowMatrix draw(Index count, std::uint64_t seed, Index first) const;

 protected:
  // Each of a row's `width` entries is a sum of about `terms` terms.
  Sampler(VectorView weights, Index width, Index terms);

  // Sets each row of X to a draw from the component that `chosen` has for it.
  virtual void fill(Stream& stream, const Index* chosen, Eigen::Map<RowMatrix> X) const = 0;

 private:
  Vector shares_;  // Cumulative, and ending in 1.
  Index width_, terms_;
};

using NeighbourView =
    Eigen::Ref<const Eigen::Matrix<std::int64_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

// Student t components with `nu` degrees of freedom. That of rows(i) is centred `own_share` of the
// way to it from the mean of its `neighbours`. Its scale matrix is spread times their covariance,
// plus sizes(i)^2 root' root. `root` is (d, d), or (d, 1) for its diagonal.
std::unique_ptr<Sampler> local_sampler(VectorView weights, RowMatrixView rows,
                                       NeighbourView neighbours, VectorView sizes,
                                       RowMatrixView root, double spread, double own_share,
                                       Index nu);

// Gaussian components with the covariances variances(i) I + S' S, where spans(i) is S (q, d), flat.
std::unique_ptr<Sampler> patch_sampler(VectorView weights, RowMatrixView means,
                                       VectorView variances, RowMatrixView spans);
}  // namespace kernfold
