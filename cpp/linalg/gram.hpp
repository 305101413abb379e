#pragma once
#include "linalg/panels.hpp"
#include "linalg/progress.hpp"

namespace kernfold {
// Writes the entries (lines, depth) of a matrix A into those panels, from their first column.
// `lines` starts at a panel, and calls with different lines may be concurrent.
using PanelLoad = std::function<void(PanelMatrix& panels, Range lines, Range depth)>;

// The lower triangle of A A', for an A (n, depth) that is never held whole.
Matrix lower_gram(Index n, Index depth, const PanelLoad& load, const Progress& progress);
}  // namespace kernfold
