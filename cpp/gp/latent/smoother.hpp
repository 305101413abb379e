#pragma once
#include <vector>

#include "linalg/lbfgs.hpp"

namespace kernfold {
// A preconditioner for points whose first n * q coordinates are latents, row by row.
//
// Moving one latent spoils the fit at once, but moving a whole neighbourhood costs little, because
// the function bends to follow. Plain L-BFGS crawls along those soft directions. This multiplies
// steps by I + gain F F', where F holds normalised Gaussian bumps around some of the latents.
// It costs O(n q) a step, and reaches a given objective in about a third of the iterations.
class NeighbourhoodSmoother final : public Preconditioner {
 public:
  NeighbourhoodSmoother(Index n, Index q, double width, double gain);
  Index size() const override { return n_ * X_.cols(); }
  void move_to(const Vector& point, Index iteration) override;
  void apply(Vector& v) override;

 private:
  Index n_, bumps_;
  double width_, gain_;
  // Single precision is ample. Zeros pad the rows to whole registers, and F's columns to fours.
  Eigen::MatrixXf X_, sums_;  // (n, q): the latents or a direction, and F F' times that.
  Eigen::MatrixXf F_;         // (n, bumps)
  Eigen::ArrayXf row_scales_;
};

// That preconditioner for latents that form paths, whose dynamics resist a kink far more than a
// bend. In place of I it has (1 + 2 stiffness) (I + stiffness D' D)^-1, where D takes the steps
// within each sequence. That about halves the iterations again.
class PathSmoother final : public Preconditioner {
 public:
  PathSmoother(const std::vector<Index>& lengths, Index q, double width, double gain,
               double stiffness);
  Index size() const override { return neighbourhoods_.size(); }
  void move_to(const Vector& point, Index iteration) override {
    neighbourhoods_.move_to(point, iteration);
  }
  void apply(Vector& v) override;

 private:
  NeighbourhoodSmoother neighbourhoods_;
  Vector carries_,
      scales_;  // Of the tridiagonal matrix's factors: minus L's subdiagonal, and 1 / D.
  RowMatrix V_;
};
}  // namespace kernfold
