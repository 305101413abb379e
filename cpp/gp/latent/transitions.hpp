#pragma once
#include <vector>

#include "gp/posterior.hpp"

namespace kernfold {
// The regression problem that the latent paths of a dynamical model pose. With the latest `order`
// latents side by side in a row z, newest first, the dynamics read z A and predict x - z B.
class Transitions {
 public:
  // `lengths` cuts the rows of X into sequences. A is (order q, inputs) and B is (order q, q).
  Transitions(const std::vector<Index>& lengths, RowMatrix A, RowMatrix B);

  Index count() const { return static_cast<Index>(targets_.size()); }
  Index count_rows() const { return rows_; }
  Index order() const { return B_.rows() / B_.cols(); }
  const RowMatrix& A() const { return A_; }
  const RowMatrix& B() const { return B_; }

  // Whether a process has the inputs and outputs of this problem.
  bool suit(const Posterior& dynamics) const {
    return dynamics.input_width() == A_.cols() && dynamics.output_width() == B_.cols();
  }

  // One row for each frame that has `order` frames of its own sequence before it.
  void gather(RowMatrixView X, RowMatrix& inputs, RowMatrix& outputs) const;

  // Adds to dX what gradients by those rows imply.
  void scatter(const RowMatrix& d_inputs, const RowMatrix& d_outputs, double weight,
               RowMatrix& dX) const;

  // `weight` times the log prior of the other frames: a unit normal on a sequence's first latent,
  // and on each step until the dynamics take over. Adds its gradient to dX.
  double opening_prior(RowMatrixView X, double weight, RowMatrix& dX) const;

 private:
  RowMatrix A_, B_;
  Index rows_ = 0;
  std::vector<Index> targets_;
  std::vector<Range> openings_;
};
}  // namespace kernfold
