#include "adaptation/ridge.hpp"
#include "adaptation/scores.hpp"
#include "bindings/bindings.hpp"

namespace kernfold {
namespace {
// Points arrive as the columns of a matrix, which is the transpose of NumPy's rows.
void bind_adaptation_learners(py::module_& m) {
  m.def(
      "softmax",
      [](Matrix scores) {
        require(scores.size() > 0, "There are no scores.");
        softmax(scores);
        return scores;
      },
      ReleaseGil());

  m.def("towards_sphere", &towards_sphere, ReleaseGil());
  m.def("anchor_penalty", &anchor_penalty, ReleaseGil());
  m.def(
      "anchor_features",
      [](MatrixView Z, MatrixView anchors) {
        require(Z.rows() == anchors.rows(), "The points and anchors must have one dimension.");
        return anchor_features(Z, anchors);
      },
      ReleaseGil());

  m.def(
      "fit_ridge",
      [](const Rows& features, MatrixView penalty, IndicesView labels, Index n_classes,
         VectorView weights) {
        require(labels.size() == features.rows() && weights.size() == features.rows() &&
                    penalty.rows() == features.cols() && penalty.cols() == features.cols(),
                "Each row needs a label and a weight, and each feature a penalty.");
        return fit_ridge(features, penalty, labels, n_classes, weights);
      },
      ReleaseGil());
}

const Binder adaptation_learners_binder(bind_adaptation_learners);
}  // namespace
}  // namespace kernfold
