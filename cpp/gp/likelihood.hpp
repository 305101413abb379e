#pragma once
#include <optional>

#include "linalg/types.hpp"

namespace kernfold {
// log p(Y | X, theta), or a bound on it, for the outputs Y that it was built with.
// It owns a workspace, so one thread at a time may use it.
class Likelihood {
 public:
  virtual ~Likelihood() = default;

  virtual Index count_rows() const = 0;
  virtual Index count_theta() const = 0;

  // Empty where it cannot be evaluated, so a line search can shorten its step. Gradients that are
  // not null are resized and set; each one left out saves its cost.
  virtual std::optional<double> evaluate(RowMatrixView X, VectorView theta, RowMatrix* dX,
                                         Vector* d_theta) = 0;
};
}  // namespace kernfold
