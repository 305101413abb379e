#pragma once
#include "linalg/types.hpp"

namespace kernfold {
// How the optimiser's numbers give the latents X (n, q). May keep a workspace between its calls.
class LatentMap {
 public:
  virtual ~LatentMap() = default;
  virtual Index size() const = 0;
  virtual void forward(VectorView weights, RowMatrix& X) = 0;

  // The gradient with respect to the weights of the last forward().
  virtual void backward(VectorView weights, const RowMatrix& dX, Eigen::Ref<Vector> d_weights) = 0;
};

// Every coordinate is a weight of its own.
class FreeLatents final : public LatentMap {
 public:
  FreeLatents(Index n, Index q) : n_(n), q_(q) { require(n > 0 && q > 0, "No latents."); }
  Index size() const override { return n_ * q_; }
  void forward(VectorView weights, RowMatrix& X) override {
    X = Eigen::Map<const RowMatrix>(weights.data(), n_, q_);
  }
  void backward(VectorView, const RowMatrix& dX, Eigen::Ref<Vector> d_weights) override {
    d_weights = Eigen::Map<const Vector>(dX.data(), dX.size());
  }

 private:
  Index n_, q_;
};
}  // namespace kernfold
