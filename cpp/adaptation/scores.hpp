// From labels to scores and from scores to probabilities. Samples are rows, and classes columns.
#pragma once
#include "linalg/rows.hpp"

namespace kernfold {
Matrix indicators(IndicesView labels, Index n_classes);  // One-hot.
Indices best_classes(MatrixView scores);                 // The first, on ties.

// The root mean square of the scores about each row's mean; 1 if that is 0 or there are none.
double spread(MatrixView scores);

// Replaces each row by its softmax. No probability is exactly zero.
void softmax(Eigen::Ref<Matrix> scores);

// The factor t > 0 for which softmax(t scores) best predicts `labels`, for scores of held-out rows.
// Labels are smoothed as by Platt (1999), so that t is finite even if every row is right.
double fit_sharpness(MatrixView scores, IndicesView labels);
}  // namespace kernfold
