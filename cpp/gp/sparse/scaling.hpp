#pragma once
#include "linalg/lbfgs.hpp"

namespace kernfold {
// A preconditioner for a point made of n rows of latents and then `rest` shared parameters.
//
// The curvature of an uncertain latent's mean is about the inverse of its variance, and that of its
// log variance is about a half. Known latents go to `inner`, if there is one. The curvatures of the
// inducing points and hyperparameters differ by orders of magnitude and change as the fit goes on,
// so they are learned from how much each one's gradient changes. That saves over half the steps.
class SparseScaling final : public Preconditioner {
 public:
  SparseScaling(Index n, Index q, bool uncertain, Index rest,
                std::shared_ptr<Preconditioner> inner);

  Index size() const override { return scales_.size(); }
  void observe(VectorView change, double curvature) override;
  void move_to(const Vector& point, Index iteration) override;
  void apply(Vector& v) override;

 private:
  Index n_, q_;
  bool uncertain_;
  std::shared_ptr<Preconditioner> inner_;
  Vector scales_;
  Eigen::ArrayXd stiffness_;     // Running means of change^2 / curvature: of each shared parameter,
  double latent_stiffness_ = 0;  // and of the scaled latents together.
};
}  // namespace kernfold
