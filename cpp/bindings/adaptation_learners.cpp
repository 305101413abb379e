#include "adaptation/alignment.hpp"
#include "adaptation/logistic.hpp"
#include "adaptation/multiple_kernels.hpp"
#include "adaptation/ridge.hpp"
#include "adaptation/scores.hpp"
#include "bindings/progress.hpp"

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
  m.def("anchor_kernel", &anchor_kernel, ReleaseGil());
  m.def(
      "anchor_scores",
      [](MatrixView Z, MatrixView anchors, MatrixView weights, bool linear) {
        require(Z.rows() == anchors.rows() && weights.rows() == anchors.cols() + 1,
                "The points and anchors must have one dimension, and each anchor a weight.");
        return anchor_scores(Z, anchors, weights, linear);
      },
      ReleaseGil());

  m.def(
      "fit_ridge",
      [](MatrixView Z, MatrixView anchors, IndicesView labels, Index n_classes, VectorView weights,
         py::handle report) {
        require_labels(Z.cols(), labels, weights);
        require(Z.rows() == anchors.rows(), "The points and anchors must have one dimension.");
        return fit_ridge(Z, anchors, labels, n_classes, weights, reporting_to(report));
      },
      ReleaseGil());

  m.def(
      "fit_logistic",
      [](const Rows& X, IndicesView labels, Index n_classes, VectorView weights, double cost,
         py::handle report) {
        require_labels(X.rows(), labels, weights);
        return fit_logistic(X, labels, n_classes, weights, cost, reporting_to(report));
      },
      ReleaseGil());

  m.def(
      "fit_multiple_kernels",
      [](const std::vector<Rows>& kernels, IndicesView labels, Index n_classes, VectorView weights,
         VectorView costs, double tolerance, py::handle report) {
        require(!kernels.empty(), "There must be a kernel.");
        for (const Rows& K : kernels) {
          require(K.rows() == K.cols() && !K.is_sparse(), "A kernel must be dense and square.");
          require_labels(K.rows(), labels, weights);
        }
        std::vector<std::tuple<Vector, Vector, Matrix, Vector, bool>> fits;
        for (const KernelMixture& fit : fit_multiple_kernels(
                 kernels, labels, n_classes, weights, costs, tolerance, reporting_to(report)))
          fits.emplace_back(fit.weights, fit.factors, fit.duals, fit.biases, fit.converged);
        return fits;
      },
      ReleaseGil());

  m.def(
      "align",
      [](MatrixView points, MatrixView anchors, IndicesView labels, Index n_classes,
         VectorView weights, Index n_shown, MatrixView rival, VectorView shares,
         py::handle report) {
        require_labels(labels.size(), labels, weights);
        require(points.rows() == anchors.rows() && n_shown > 0 && n_shown <= labels.size() &&
                    labels.size() + rival.rows() == points.cols() && rival.cols() == n_classes &&
                    shares.size() == n_classes,
                "Each point needs a label or a rival's scores.");
        Alignment a = align(points, anchors, labels, n_classes, weights, n_shown, rival, shares,
                            reporting_to(report));
        return std::tuple(std::move(a.weights), std::move(a.scores), std::move(a.rehearsal),
                          a.reverse_skill, a.rival_reverse_skill);
      },
      ReleaseGil());
}

const Binder adaptation_learners_binder(bind_adaptation_learners);
}  // namespace
}  // namespace kernfold
