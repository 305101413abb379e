#include "adaptation/alignment.hpp"
#include "adaptation/logistic.hpp"
#include "adaptation/multiple_kernels.hpp"
#include "adaptation/ridge.hpp"
#include "adaptation/scores.hpp"
#include "bindings/bindings.hpp"

namespace kernfold {
namespace {
void require_labels(Index n, IndicesView labels, VectorView weights) {
  require(n > 0 && labels.size() == n && weights.size() == n,
          "Each row needs a label and a weight.");
}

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

  m.def("spread", &spread);
  m.def(
      "fit_sharpness",
      [](MatrixView scores, IndicesView labels) {
        require(scores.size() > 0 && labels.size() == scores.rows(), "Each row needs a label.");
        return fit_sharpness(scores, labels);
      },
      ReleaseGil());

  m.def("towards_sphere", &towards_sphere, ReleaseGil());
  m.def("anchor_penalty", &anchor_penalty, ReleaseGil());
  m.def(
      "anchor_features",
      [](MatrixView Z, MatrixView anchors, bool linear) {
        require(Z.rows() == anchors.rows(), "The points and anchors must have one dimension.");
        return anchor_features(Z, anchors, linear);
      },
      ReleaseGil());

  m.def(
      "fit_ridge",
      [](const Rows& features, MatrixView penalty, IndicesView labels, Index n_classes,
         VectorView weights) {
        require_labels(features.rows(), labels, weights);
        require(penalty.rows() == features.cols() && penalty.cols() == features.cols(),
                "Each feature needs a penalty.");
        return fit_ridge(features, penalty, labels, n_classes, weights);
      },
      ReleaseGil());

  m.def(
      "fit_logistic",
      [](const Rows& X, IndicesView labels, Index n_classes, VectorView weights, double cost) {
        require_labels(X.rows(), labels, weights);
        return fit_logistic(X, labels, n_classes, weights, cost);
      },
      ReleaseGil());

  m.def(
      "fit_multiple_kernels",
      [](const std::vector<Rows>& kernels, IndicesView labels, Index n_classes, VectorView weights,
         VectorView costs, double tolerance) {
        require(!kernels.empty(), "There must be a kernel.");
        for (const Rows& K : kernels) {
          require(K.rows() == K.cols() && !K.is_sparse(), "A kernel must be dense and square.");
          require_labels(K.rows(), labels, weights);
        }
        std::vector<std::tuple<Vector, Vector, Matrix, Vector, bool>> fits;
        for (const KernelMixture& fit :
             fit_multiple_kernels(kernels, labels, n_classes, weights, costs, tolerance))
          fits.emplace_back(fit.weights, fit.factors, fit.duals, fit.biases, fit.converged);
        return fits;
      },
      ReleaseGil());

  m.def(
      "align",
      [](MatrixView points, MatrixView anchors, IndicesView labels, Index n_classes,
         VectorView weights, Index n_shown, MatrixView rival, VectorView shares) {
        require_labels(labels.size(), labels, weights);
        require(points.rows() == anchors.rows() && n_shown > 0 && n_shown <= labels.size() &&
                    labels.size() + rival.rows() == points.cols() && rival.cols() == n_classes &&
                    shares.size() == n_classes,
                "Each point needs a label or a rival's scores.");
        Alignment a = align(points, anchors, labels, n_classes, weights, n_shown, rival, shares);
        return std::tuple(std::move(a.weights), std::move(a.scores), std::move(a.rehearsal),
                          a.reverse_skill, a.rival_reverse_skill);
      },
      ReleaseGil());
}

const Binder adaptation_learners_binder(bind_adaptation_learners);
}  // namespace
}  // namespace kernfold
