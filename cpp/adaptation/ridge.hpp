// Kernel ridge classification in the span of a few anchor points (the Nystrom method), so that
// time and memory are linear in the rows. Points are columns. With no anchors the kernel is linear.
#pragma once
#include "linalg/rows.hpp"

namespace kernfold {
// Pulls each point z towards the unit sphere: z sqrt((1 + softness) / (|z|^2 + softness radius^2)).
// A point of length `radius` lands on the sphere. Large softness only rescales.
Matrix towards_sphere(MatrixView Z, double radius, double softness);

// For each point, exp(-|z - a|^2) for each anchor a (or z itself), followed by a 1.
Matrix anchor_features(MatrixView Z, MatrixView anchors);

// P such that w'P w is the squared kernel norm of the function with weights w on those features.
Matrix anchor_penalty(MatrixView anchors);

// Solves (G + P) W = R for the positive semidefinite G.
Matrix solve_ridge(const Matrix& G, MatrixView P, MatrixView R);

// Weights (features, classes) of the ridge regression on class indicators, scaled by leave-one-out
// so that the softmax of the scores is a calibrated probability.
Matrix fit_ridge(const Rows& features, MatrixView penalty, IndicesView labels, Index n_classes,
                 VectorView sample_weight);
}  // namespace kernfold
