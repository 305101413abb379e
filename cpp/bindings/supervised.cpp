// The parts that let labels shape latents.
#include "bindings/bindings.hpp"
#include "gp/laplace.hpp"
#include "gp/latent/linear.hpp"
#include "gp/latent/separation.hpp"
#include "gp/latent/steepest.hpp"

namespace kernfold {
namespace {
void bind_supervised(py::module_& m) {
  bind_part<SeparationPrior, LatentPrior, std::shared_ptr<LatentPrior>, Matrix, double>(
      m, "SeparationPrior");
  bind_part<ProjectionPrior, LatentPrior, Matrix>(m, "ProjectionPrior");
  bind_part<ClassProjectionPrior, LatentPrior, Matrix, std::vector<Index>, double, double, double>(
      m, "ClassProjectionPrior");
  bind_part<FixedLatents, LatentMap, RowMatrix>(m, "FixedLatents");
  bind_part<LinearLatents, LatentMap, Matrix, Index>(m, "LinearLatents");
  m.def("steepest_directions", &steepest_directions, ReleaseGil());

  py::classh<LaplaceLikelihood, Likelihood>(m, "LaplaceLikelihood", py::module_local())
      .def(py::init<Matrix, Covariance, std::vector<Index>, double>())
      .def("modes", &LaplaceLikelihood::modes, py::return_value_policy::copy)
      .def("precisions", &LaplaceLikelihood::precisions, ReleaseGil());
  py::class_<LaplacePredictor>(m, "LaplacePredictor", py::module_local())
      .def(
          py::init([](Covariance covariance, RowMatrixView Z, Matrix modes, MatrixView precisions) {
            py::gil_scoped_release release;
            return LaplacePredictor(covariance, Z, modes, precisions);
          }))
      .def("predict", &LaplacePredictor::predict, array("X"), ReleaseGil());
}

const Binder supervised_binder(bind_supervised);
}  // namespace
}  // namespace kernfold
