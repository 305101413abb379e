#pragma once
#include "linalg/rows.hpp"

namespace kernfold {
// Multinomial logistic regression: the (D + 1, classes) weights, with the biases last, that
// minimise the weighted log loss plus |weights|^2 / (2 cost). Biases are not penalised.
// X's columns should have unit variance. As in scikit-learn, two classes share one weight vector.
// The search stops within a fixed number of passes over X, which only shrinks the weights more.
Matrix fit_logistic(const Rows& X, IndicesView labels, Index n_classes, VectorView sample_weight,
                    double cost, const Progress& progress);
}  // namespace kernfold
