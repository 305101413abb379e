#pragma once
#include "gp/latent/transitions.hpp"
#include "gp/posterior.hpp"

namespace kernfold {
// A new take differs from the training data far more than those do from their own fit. These say
// by how much, and so keep the frames from fleeing to where the model knows nothing.
struct Slack {
  Vector precisions;   // Of each column's residuals, and of an offset that all frames share.
  double observation;  // The decoder's variance at which a residual's variance has doubled.
  double dynamics;     // Added to the variance of each latent step.
  double weight;       // Of the dynamics against the observations.
};

// Finds the latent path of a new sequence under a fitted dynamical model. Frames and steps count
// as independent given the model, so the cost is linear in the length of the sequence.
class PathFollower {
 public:
  // Y (frames, d) may have NaNs. It refers to both posteriors. Threads may share it.
  PathFollower(const Posterior& decoder, const Posterior& dynamics, Transitions transitions,
               RowMatrixView Y, Slack slack);

  // Minus the log posterior of the latents, given row by row, up to a constant.
  double evaluate(VectorView point, Vector& gradient) const;

  // Descends from each row of `points`, in parallel, and returns where they end and the losses.
  std::pair<RowMatrix, Vector> descend(RowMatrix points, Index max_iterations) const;

 private:
  using Entries = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  // Several paths, stacked, share their passes over the factors. No result depends on the others.
  struct Group {
    RowMatrix X, dX;
    Vector losses;
    std::vector<Posterior::Batch> frames;  // Of the decoder: one for each kTile frames.
    Posterior::Batch steps;
  };

  void evaluate(Group& group) const;
  void observe(Group& group) const;
  double misfit(Eigen::Ref<RowMatrix> means, Eigen::Ref<Vector> variances) const;
  void step(Group& group) const;

  const Posterior &decoder_, &dynamics_;
  Transitions transitions_;
  Slack slack_;
  std::vector<Index> frames_;  // Those that are not all NaN.
  Entries Y_, seen_;           // Their values with 0 for NaN, and 1 wherever they have a value.
};
}  // namespace kernfold
