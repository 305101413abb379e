#pragma once
#include <optional>

#include "linalg/strided.hpp"

namespace kernfold {
struct Principal {
  Vector mean, deviation;  // Of each column. A constant one gets exactly its value and 0.
  Vector squares;          // The leading eigenvalues of the centred X'X.
  RowMatrix axes;          // Their vectors, as columns.
};

// The moments and the k leading principal axes of X (n, d), from one pass that forms X'X.
//
// Empty if one pass cannot give them accurately, so that the caller must centre and scale first:
// if an entry is not finite, a column's spread is extreme or is lost in its mean, or an axis is
// far weaker than the first.
std::optional<Principal> principal_in_one_pass(const Strided& X, Index k);
}  // namespace kernfold
