// A target may vary in a way that the source does not, as when it comes from two sites. Its
// clusters then follow that factor, and so would guesses at its labels.
#pragma once
#include <optional>

#include "linalg/rows.hpp"

namespace kernfold {
// The map z <- A'z that shrinks such factors, if there are any. Points are columns.
//
// Most shifts turn the directions along which the classes differ, and the target's factors are then
// its classes, which must stay. So the more variance those directions have lost, the larger the
// excess that a factor needs.
std::optional<Matrix> damping(MatrixView source, IndicesView labels, Index n_classes,
                              MatrixView target);
}  // namespace kernfold
