#pragma once
#include <vector>

#include "gp/hmc.hpp"
#include "gp/latent/prior.hpp"
#include "gp/mixture/cluster.hpp"

namespace kernfold {
using Labels = Eigen::VectorXi;

// Latents from a mixture of Gaussians, with the labels z as its state: evaluate() is log p(X, z).
//
// The labels follow a Dirichlet process of this concentration or, if `finite`, a symmetric
// Dirichlet with it for each cluster, given that none is empty; the value then omits a constant.
// One thread at a time may use it.
class MixturePrior final : public LatentPrior {
 public:
  // `labels` must use each of 0, 1, ... up to their largest, and go on doing so as they change.
  MixturePrior(Labels labels, Index q, ClusterPrior prior, double concentration, bool finite);

  double evaluate(RowMatrixView X, RowMatrix& dX) const override;

  // Collapsed Gibbs sampling: draws each label in turn, given X and the others.
  void sweep(RowMatrixView X, Random& random);

  // Proposes to split the cluster of two random points or to merge their clusters, by sequential
  // allocation (Dahl 2003). A finite mixture deals out the two clusters' points anew instead.
  // It is a Metropolis-Hastings step, and returns whether that was accepted.
  bool split_or_merge(RowMatrixView X, Random& random);

  // For each latent, the expected precision of its cluster.
  std::vector<Matrix> precisions(RowMatrixView X) const;

  const Labels& labels() const { return labels_; }
  Index dimensions() const { return q_; }

 private:
  void gather(RowMatrixView X) const;
  void drop(int empty);
  double pull(const Cluster& cluster) const { return cluster.size() + finite_ * concentration_; }
  double log_share(const Cluster& cluster) const;
  double allocate(RowMatrixView X, Index first, Index second, Random* random);

  Labels labels_;
  Index q_;
  double concentration_;
  bool finite_;
  int count_ = 0;                          // Clusters in use. Those after them are spare.
  mutable std::vector<Cluster> clusters_;  // Rebuilt by each call, since removals drift.
  Cluster empty_, whole_, halves_[2];
  std::vector<Index> members_;
  std::vector<char> sides_;
  std::vector<double> weights_;
};
}  // namespace kernfold
