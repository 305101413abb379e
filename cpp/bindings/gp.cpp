#include "bindings/bindings.hpp"
#include "gp/exact_likelihood.hpp"

namespace kernfold {
namespace {
void bind_gp(py::module_& m) {
  // The value is None where the likelihood is undefined. A gradient not asked for is empty.
  py::classh<Likelihood>(m, "Likelihood", py::module_local())
      .def(
          "evaluate",
          [](Likelihood& self, RowMatrixView X, VectorView theta, bool by_inputs, bool by_theta) {
            RowMatrix dX;
            Vector d_theta;
            const auto value =
                self.evaluate(X, theta, by_inputs ? &dX : nullptr, by_theta ? &d_theta : nullptr);
            return std::tuple{value, std::move(dX), std::move(d_theta)};
          },
          array("X"), array("theta"), py::arg("by_inputs"), py::arg("by_theta"), ReleaseGil());

  py::classh<ExactLikelihood, Likelihood>(m, "ExactLikelihood", py::module_local())
      .def(py::init([](RowMatrixView Y, const Covariance& covariance, const Vector& extra_noise) {
             py::gil_scoped_release release;
             return std::make_unique<ExactLikelihood>(Y, covariance, extra_noise);
           }),
           array("Y"), py::arg("covariance"), py::arg("extra_noise") = Vector());
}

const Binder gp_binder(bind_gp, Binder::kBaseClasses);
}  // namespace
}  // namespace kernfold
