#pragma once
#include "gp/exact_likelihood.hpp"
#include "gp/latent/prior.hpp"
#include "gp/latent/transitions.hpp"

namespace kernfold {
// The prior of a Gaussian process dynamical model (Wang, Fleet and Hertzmann 2008): a second
// process maps each latent's past to the latent. The whole log prior is multiplied by `weight`.
//
// As published it has no optimum, since shrinking X along any direction makes the paths ever
// easier to predict. So it also has the term (m / 2) (log det S - trace S), where S is the
// covariance of X and m the number of transitions. That cancels the gain and holds S near I.
// Lest a few frames that fly off supply all of that spread, a latent whose mean square distance
// from the centre passes 1.5 pays a steep penalty.
class DynamicsPrior final : public LatentPrior {
 public:
  DynamicsPrior(Transitions transitions, Covariance covariance, double weight);

  double evaluate(RowMatrixView X, RowMatrix& dX) const override;
  Index count_theta() const override { return theta_.size(); }
  void set_theta(VectorView theta) override { theta_ = theta; }
  void theta_gradient(Eigen::Ref<Vector> d_theta) const override { d_theta = weight_ * d_theta_; }

 private:
  double hold_spread(RowMatrixView X, RowMatrix& dX) const;

  Transitions transitions_;
  double weight_;
  Vector theta_;
  mutable ExactLikelihood likelihood_;  // This and the rest are workspace.
  mutable RowMatrix inputs_, outputs_, d_inputs_, d_outputs_;
  mutable Matrix centred_, push_;
  mutable Vector d_theta_;
  mutable Cholesky spread_;
};
}  // namespace kernfold
