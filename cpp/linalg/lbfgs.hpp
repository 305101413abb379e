#pragma once
#include <memory>
#include <optional>

#include "linalg/types.hpp"

namespace kernfold {
// A positive definite guess at the inverse Hessian, up to a factor. It acts on the first size()
// coordinates, and is the identity on the rest. It must be diagonal on those that have bounds.
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;
  virtual Index size() const = 0;
  virtual void move_to(const Vector& point, Index iteration) = 0;
  virtual void apply(Vector& v) = 0;

  // Is told of each step: the change in the gradient, and that change's product with the step.
  virtual void observe(VectorView /*change*/, double /*curvature*/) {}
};

struct LbfgsOptions {
  std::shared_ptr<Preconditioner> preconditioner;  // Optional; not to be shared between searches.
  Index max_iterations = 1000;
  Index memory = 20;      // Steps remembered.
  Index window = 1;       // It has converged when the last `window` iterations gained...
  double tolerance = 0;   // ...no more than this each, on average.
  double first_step = 1;  // The largest change to any coordinate in the first trial.
};

// Limited-memory BFGS within a box (Nocedal and Wright 2006, chapter 7), projected on the bounds.
// The caller evaluates the function, so many small problems can advance in step and share their
// matrix products:
//
//   while (search.running()) search.tell(f(search.trial(), gradient), gradient);
class Lbfgs {
 public:
  enum class Status { kRunning, kConverged, kOutOfIterations, kBadStart };

  Lbfgs(VectorView start, Vector lower, Vector upper, LbfgsOptions options);
  Lbfgs(VectorView start, LbfgsOptions options);  // Unbounded.

  // `value` is empty where the function is undefined. Does not allocate.
  void tell(std::optional<double> value, VectorView gradient);

  // Lets a search that ran out of iterations go on to a higher limit, with its memory intact.
  void raise_limit(Index max_iterations);

  const Vector& trial() const { return trial_; }
  bool running() const { return status_ == Status::kRunning; }
  Status status() const { return status_; }
  const Vector& solution() const { return x_; }
  double value() const { return value_; }
  Index iterations() const { return iterations_; }

 private:
  void accept(double value, VectorView gradient);
  void start_line_search();
  void choose_direction();
  double add_and_project(double weight, const double* added, const double* onto);
  void precondition(Vector& v);
  void try_step(double step);

  LbfgsOptions options_;
  Vector lower_, upper_;
  Vector x_, gradient_, trial_, direction_, scratch_;
  Vector free_;  // 0 where the gradient presses a coordinate against its bound, otherwise 1.
  Matrix steps_, changes_;            // Of x and of the gradient; rings of `memory` columns.
  Vector curvatures_, coefficients_;  // For each column of the rings.
  Vector partial_sums_;
  Vector past_values_;  // A ring of `window` values.
  double value_ = 0, step_ = 0;
  Index iterations_ = -1, pairs_ = 0, trials_ = 0;
  bool shortened_ = false;
  Status status_ = Status::kRunning;
};
}  // namespace kernfold
