#include "bindings/bindings.hpp"
#include "gp/latent/fit.hpp"
#include "gp/latent/smoother.hpp"
#include "gp/latent/tsne.hpp"

namespace kernfold {
namespace {

void bind_engine(py::module_& m) {
  py::classh<LatentObjective>(m, "LatentObjective", py::module_local())
      .def(py::init<std::shared_ptr<Likelihood>, std::shared_ptr<LatentPrior>,
                    std::shared_ptr<LatentMap>>())
      .def("latents", &LatentObjective::latents, py::return_value_policy::copy, ReleaseGil())
      .def(
          "evaluate",
          [](LatentObjective& self, VectorView point) {
            Vector gradient;
            const auto value = self.evaluate(point, gradient);
            return std::pair{value, std::move(gradient)};
          },
          array("point"), ReleaseGil());

  py::class_<LatentFit>(m, "LatentFit", py::module_local())
      .def(py::init([](std::shared_ptr<LatentObjective> objective, VectorView start,
                       VectorView lower, VectorView upper, Vector units, Index window,
                       double tolerance, std::shared_ptr<Preconditioner> preconditioner) {
        require(objective && window > 0, "A fit needs an objective and a positive window.");
        LbfgsOptions options;
        options.preconditioner = preconditioner;
        options.max_iterations = 0;
        options.window = window;
        options.tolerance = tolerance;
        options.first_step = 0.1;
        return LatentFit(objective, start, lower, upper, units, options);
      }))
      .def("advance", &LatentFit::advance, ReleaseGil())
      .def_property_readonly("solution", &LatentFit::solution)
      .def_property_readonly("loss", [](const LatentFit& f) { return f.search().value(); })
      .def_property_readonly("n_iter", [](const LatentFit& f) { return f.search().iterations(); })
      .def_property_readonly("unfinished", [](const LatentFit& f) {
        return f.search().running() || f.search().status() == Lbfgs::Status::kOutOfIterations;
      });
}

void bind_latent(py::module_& m) {
  py::classh<LatentPrior>(m, "LatentPrior", py::module_local());
  bind_registered<LatentPrior>(m);

  py::classh<LatentMap>(m, "LatentMap", py::module_local());
  bind_part<FreeLatents, LatentMap, Index, Index>(m, "FreeLatents");

  py::classh<Preconditioner>(m, "Preconditioner", py::module_local());
  bind_part<NeighbourhoodSmoother, Preconditioner, Index, Index, double, double>(
      m, "NeighbourhoodSmoother");

  bind_engine(m);
  m.def("tsne", &tsne, array("squared_distances"), array("start"), py::arg("perplexity"),
        py::arg("iterations"), ReleaseGil());
}

const Binder latent_binder(bind_latent, Binder::kBaseClasses);
}  // namespace
}  // namespace kernfold
