#pragma once
#include "linalg/panels.hpp"

namespace kernfold {
// Holds the latents that a smooth map guesses for new rows near those of similar training rows.
//
// A map that is unsure of a row averages its answers, and so lands between the clusters, or in a
// third one. So each row also gets an average of the training latents, weighted by distance to the
// power -32 (Shepard 1968), where the distance counts both the rows and the latents. A guess
// within the latents' usual spacing of that average stands, and a further one fades into it. The
// result is still a smooth function of the row, and a training row keeps its latent.
class Tether {
 public:
  Tether(RowMatrixView rows, RowMatrixView latents);  // Of the training data, centred.

  // Each row's result is the same, to the bit, whatever rows come with it. Threads may share it.
  RowMatrix hold(RowMatrixView Y, RowMatrixView guesses) const;

 private:
  Matrix joined(RowMatrixView Y, RowMatrixView X) const;  // In the units of the distance.
  void hold_few(RowMatrixView Y, Eigen::Ref<RowMatrix> X) const;

  Matrix latents_;
  Index columns_;
  double row_scale_, latent_scale_, reach_;  // The last is a squared distance between latents.
  PanelMatrix points_;
  Eigen::ArrayXd norms_;
};
}  // namespace kernfold
