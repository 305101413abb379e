// A covariance function is a tree of terms, evaluated one small patch of its matrix at a time.
//
// Gradients run backwards: a term receives the derivative of the objective with respect to its
// patch, and adds what that implies for its hyperparameters and the inputs. No derivative of the
// matrix is ever stored, so memory does not grow with the number of hyperparameters.
#pragma once
#include <memory>

#include "gp/registry.hpp"
#include "linalg/panels.hpp"

namespace kernfold {
// A patch's entries, on the stack.
using PatchArray = Eigen::Array<double, kPanel, Eigen::Dynamic, 0, kPanel, kTile>;

// The kPanel points from `row` of X against at most kTile points of Z. Both are padded.
struct Patch {
  const Matrix& X;
  const Matrix& Z;
  Index row;
  Range cols;
  bool same;  // Row i and column i are one observation, and so share their noise.

  auto x(Index q) const { return X.col(q).segment<kPanel>(row).array(); }
  auto z(Index q) const { return Z.col(q).segment(cols.begin, cols.size()); }
  bool has_diagonal() const { return same && cols.begin <= row && row < cols.end; }
};

// Sums to add to. dX and dZ are shaped like X and Z, may be one matrix, and may be null.
struct PatchGradient {
  double* d_log_parameters;
  Matrix* dX;
  Matrix* dZ;

  PatchGradient after(Index parameters) const { return {d_log_parameters + parameters, dX, dZ}; }
};

// Immutable, so threads share it. `parameters` points at the term's own `size` values.
class Term {
 public:
  Term(Index size, Index dimensions) : size(size), dimensions(dimensions) {}
  virtual ~Term() = default;

  // K += scale * k(patch)
  virtual void add_value(const Patch& patch, const double* parameters, double scale,
                         Strip K) const = 0;

  // Returns scale * sum(W o k(patch)) and adds its gradient.
  virtual double add_gradient(const Patch& patch, const double* parameters, double scale,
                              ConstStrip W, PatchGradient gradient) const = 0;

  const Index size;        // Hyperparameters, in scikit-learn's order, fixed ones included.
  const Index dimensions;  // Columns that the inputs must have; 0 if any number will do.
};

using TermPointer = std::shared_ptr<Term>;

inline Strip view(PatchArray& a) { return {a.data(), kPanel, a.cols()}; }
inline ConstStrip const_view(const PatchArray& a) { return {a.data(), kPanel, a.cols()}; }

// The other terms are in Registered<Term>.
TermPointer sum_term(TermPointer left, TermPointer right);
TermPointer product_term(TermPointer left, TermPointer right);
TermPointer power_term(TermPointer base, double exponent);
}  // namespace kernfold
