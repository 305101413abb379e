// Kernel ridge classification in the span of a few anchor points (the Nystrom method), so that
// time and memory are linear in the rows. Points are columns.
#pragma once
#include "linalg/cholesky.hpp"
#include "linalg/rows.hpp"

namespace kernfold {
// Pulls each point z towards the unit sphere: z sqrt((1 + softness) / (|z|^2 + softness radius^2)).
// A point of length `radius` lands on the sphere. Large softness only rescales.
Matrix towards_sphere(MatrixView Z, double radius, double softness);

// For each point, exp(-|z - a|^2) for each anchor a, followed by a 1.
Matrix anchor_features(MatrixView Z, MatrixView anchors);

// The scores (points, classes) that `weights` on those features give, without holding them all.
// With `linear`, the kernel is z . a instead.
Matrix anchor_scores(MatrixView Z, MatrixView anchors, MatrixView weights, bool linear);

Matrix anchor_kernel(MatrixView anchors, bool linear);  // Between the anchors.

// P such that w'P w is the squared kernel norm of the function with weights w on those features.
Matrix anchor_penalty(MatrixView anchors);

// The factor of G + P, for the lower triangle of the features' Gram matrix G.
Cholesky factor_ridge(const Matrix& G, MatrixView P);

// f'(G + P)^-1 f for each row f: how much of its own target comes back in its fitted value.
Vector leverages(const Rows& features, const Cholesky& ridge);

// Weights (features, classes) of the ridge regression on class indicators, scaled by leave-one-out
// so that the softmax of the scores is a calibrated probability.
Matrix fit_ridge(MatrixView Z, MatrixView anchors, IndicesView labels, Index n_classes,
                 VectorView sample_weight, const Progress& progress);
}  // namespace kernfold
