#pragma once
#include "gp/covariance/term.hpp"

namespace kernfold {
// A function of r2 = sum_q ((x_q - z_q) / scale_q)^2. A subclass gives that function; the
// distances and the chain rule are here. The hyperparameters are one that shapes the function, if
// it has one, and then the scales: one for each dimension, or one in all.
class RadialTerm : public Term {
 public:
  RadialTerm(Index scales, bool has_shape);

  void add_value(const Patch& patch, const double* parameters, double scale,
                 Strip K) const override;
  double add_gradient(const Patch& patch, const double* parameters, double scale, ConstStrip W,
                      PatchGradient gradient) const override;

  // The function and its derivative at each r2, for a term without a shape.
  std::pair<Vector, Vector> tabulate(VectorView r2) const;

 protected:
  struct Slopes {
    PatchArray by_r2;         // Any finite value will do where r2 = 0.
    PatchArray by_log_shape;  // Left alone if there is no shape.
  };

  // Sets k, and its derivatives unless `slopes` is null.
  virtual void profile(const PatchArray& r2, double shape, PatchArray& k, Slopes* slopes) const = 0;

 private:
  Index scale_index(Index q) const { return has_shape_ + (dimensions > 0 ? q : 0); }
  PatchArray squared_distances(const Patch& patch, const double* parameters) const;

  const bool has_shape_;
};
}  // namespace kernfold
