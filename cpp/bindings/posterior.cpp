#include "gp/posterior.hpp"

#include "bindings/bindings.hpp"
#include "gp/learning_curve.hpp"
#include "gp/matrix_density.hpp"

namespace kernfold {
namespace {
void bind_prediction(py::module_& m) {
  m.def("factor_covariance", &factor_covariance, py::arg("covariance"), array("X"),
        py::arg("extra_noise"), ReleaseGil());
  m.def("signal_covariance", &signal_covariance, py::arg("covariance"), array("X"), ReleaseGil());
  m.def("learning_curve", &learning_curve, array("K"), py::arg("noise"), py::arg("sizes"),
        ReleaseGil());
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
      .def("joint", &Posterior::joint, array("X"), ReleaseGil());
}

const Binder prediction_binder(bind_prediction);
}  // namespace
}  // namespace kernfold
