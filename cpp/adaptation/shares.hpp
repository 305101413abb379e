// A target whose classes come in other shares than the source's has other column means and
// deviations for that reason alone. Standardising it by itself then misplaces every class.
// The rows given here are standardised, each domain by itself, and every class occurs in the
// source.
#pragma once
#include <optional>

#include "linalg/rows.hpp"

namespace kernfold {
struct Moments {
  Vector mean, deviation;
};

// The moments that the source's columns would have if its classes came in `shares`.
Moments reweighted_moments(const Rows& source, IndicesView labels, VectorView shares);

// How the domains' columns compared before they were standardised, in units common to both.
struct Offset {
  Vector apart;  // The target's mean less the source's. Empty if there are several sources.
  Vector unit;   // The source's deviation.
};

// The target's class shares, if they clearly differ from the source's and explain most of the
// shift. Classes are taken as Gaussian along `directions` (D, any), such as a classifier's or
// the principal axes.
std::optional<Vector> changed_shares(const Rows& source, IndicesView labels, Index n_classes,
                                     const Rows& target, MatrixView directions,
                                     const Offset& offset);
}  // namespace kernfold
