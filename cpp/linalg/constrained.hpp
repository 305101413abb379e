#pragma once
#include <functional>

#include "linalg/types.hpp"

namespace kernfold {
// A loss at one point, with its gradient and a positive definite guess at its Hessian, of which
// only the lower triangle is read.
struct Expansion {
  double value;
  Vector gradient;
  Matrix hessian;
};

// Minimise loss(x) subject to miss(x) = 0. The loss is in nats, such as minus a log density.
struct ConstrainedProblem {
  std::function<Expansion(const Vector& x)> loss;
  std::function<Vector(const Vector& x)> miss;
  std::function<Matrix(const Vector& x)> slopes;  // (x, miss). Taken to be costly.
};

struct ConstrainedSolution {
  Vector x;
  double loss, residual;  // The residual is the length of the miss.
  bool reached;           // Each miss is within 1e-5 of its standard deviation under exp(-loss).
};

// An augmented Lagrangian with Levenberg-Marquardt steps (Nocedal and Wright 2006, chapter 17), for
// up to a few hundred variables. Where the constraint cannot be met, the rising penalty ends at the
// least residual near by. A start that solves a similar problem saves most of the steps.
ConstrainedSolution minimise_constrained(const ConstrainedProblem& problem, const Vector& start);
}  // namespace kernfold
