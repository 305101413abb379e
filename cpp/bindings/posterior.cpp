// What a fitted Gaussian process can do: predict, and place new rows.
#include "gp/posterior.hpp"

#include "bindings/bindings.hpp"
#include "gp/latent/back_constraints.hpp"
#include "gp/latent/local_mixture.hpp"
#include "gp/latent/placer.hpp"
#include "gp/matrix_density.hpp"

namespace kernfold {
namespace {
void bind_prediction(py::module_& m) {
  m.def("factor_covariance", &factor_covariance, py::arg("covariance"), array("X"),
        py::arg("extra_noise"), ReleaseGil());
  m.def(
      "matrix_density",
      [](MatrixView K, RowMatrixView Y, bool with_gradient) {
        Matrix dK;
        const auto value = matrix_density(K, Y, with_gradient ? &dK : nullptr);
        return std::pair{value, std::move(dK)};
      },
      array("K"), array("Y"), py::arg("with_gradient"), ReleaseGil());

  py::classh<Posterior>(m, "Posterior", py::module_local())
      .def(py::init<Covariance, RowMatrixView, std::shared_ptr<Cholesky>, MatrixView>())
      .def(
          "predict",
          [](const Posterior& self, RowMatrixView X, bool with_variance) {
            auto [mean, variance] = self.predict(X, with_variance);
            return std::pair{std::move(mean), std::move(variance)};
          },
          array("X"), py::arg("with_variance"), ReleaseGil())
      .def("covariance", &Posterior::covariance, array("X"), ReleaseGil());
}

void bind_placing(py::module_& m) {
  py::class_<RowPlacer>(m, "RowPlacer", py::module_local())
      .def(py::init([](std::shared_ptr<Posterior> posterior, RowMatrixView anchors) {
        py::gil_scoped_release release;
        return RowPlacer(posterior, anchors);
      }))
      .def("place", &RowPlacer::place, array("Y"), py::arg("starts"), ReleaseGil());
  m.def("placing_objective", [](const Posterior& posterior, RowMatrixView X, RowMatrixView Y) {
    require(0 < X.rows() && X.rows() <= kTile && Y.rows() == X.rows() &&
                X.cols() == posterior.input_width() && Y.cols() == posterior.output_width(),
            "X and Y must be a few rows of the model's inputs and outputs.");
    Posterior::Batch batch(posterior);
    return RowPlacer::evaluate(batch, X, Y);
  });

  py::class_<LocalMixture>(m, "LocalMixture", py::module_local())
      .def(py::init<RowMatrixView, Vector, LocalMixture::Neighbours, Matrix, Vector, double, double,
                    double>())
      .def(
          "condition",
          [](const LocalMixture& self, RowMatrixView Y, const LocalMixture::RowNumbers& left_out,
             Index most) {
            auto [log_density, mean, variance] = self.condition(Y, left_out, most);
            return std::tuple{std::move(log_density), std::move(mean), std::move(variance)};
          },
          array("Y"), py::arg("left_out"), py::arg("most"), ReleaseGil());

  bind_part<KernelRidgeLatents, LatentMap, std::shared_ptr<Cholesky>, double, Index>(
      m, "KernelRidgeLatents");
  py::classh<NetworkLatents, LatentMap>(m, "NetworkLatents", py::module_local())
      .def(py::init<RowMatrixView, Index, Index>())
      .def("imitate", &NetworkLatents::imitate, ReleaseGil())
      .def(
          "latents",
          [](NetworkLatents& self, VectorView weights) {
            RowMatrix X;
            self.forward(weights, X);
            return X;
          },
          ReleaseGil());
}

const Binder prediction_binder(bind_prediction), placing_binder(bind_placing);
}  // namespace
}  // namespace kernfold
