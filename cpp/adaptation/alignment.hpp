// Kernel ridge regression that learns from its own guesses at the unlabelled points, with the
// evidence needed to decide whether those guesses deserve trust.
#pragma once
#include "linalg/rows.hpp"

namespace kernfold {
struct Alignment {
  Matrix weights;  // (anchors + 1, classes), on anchor_features().
  Matrix scores;   // Of the unlabelled points, by those weights.
  // The scores that the method gives the hidden points when it is not shown their labels.
  Matrix rehearsal;
  // How well a model trained on the unlabelled points alone tells the labelled ones apart, as a
  // correlation with their labels: trained on the final guesses, and on the rival's.
  double reverse_skill, rival_reverse_skill;
};

// `points` are columns near the unit sphere, in three runs: `n_shown` labelled ones, among which
// every class occurs; the labelled ones to hide in the rehearsal; and the unlabelled ones. Each run
// is sorted along the first coordinate. `rival` has another model's scores for the last run, and
// `expected_shares` the class shares expected in it.
// With m anchors, time is O(points m^2) and memory O(points m).
Alignment align(MatrixView points, MatrixView anchors, IndicesView labels, Index n_classes,
                VectorView sample_weight, Index n_shown, MatrixView rival,
                VectorView expected_shares, const Progress& progress);
}  // namespace kernfold
