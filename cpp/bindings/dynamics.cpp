#include "gp/latent/dynamics.hpp"

#include <pybind11/functional.h>

#include "bindings/bindings.hpp"
#include "gp/hmc.hpp"

namespace kernfold {
namespace {
using PythonEnergy = std::function<std::pair<std::optional<double>, Vector>(Vector)>;

// Returns the draws that follow the burn-in, the tuned step and the acceptance.
auto sample_hmc(const PythonEnergy& function, Vector point, VectorView masses, Index burn_in,
                Index count, Random::result_type seed) {
  require(function && count >= 0, "Sampling needs an energy and a number of draws.");
  const Energy energy = [&](VectorView at, Vector& gradient) {
    std::optional<double> value;
    std::tie(value, gradient) = function(at);
    require(gradient.size() == at.size(), "The gradient must have the shape of the point.");
    return value;
  };
  Hmc sampler(masses, {});
  Random random(seed);
  RowMatrix draws(count, point.size());
  for (Index i = -burn_in; i < count; ++i) {
    sampler.draw(energy, point, random, i < 0);
    if (i >= 0) draws.row(i) = point;
  }
  return std::tuple{std::move(draws), sampler.step(), sampler.acceptance()};
}

void bind_dynamics(py::module_& m) {
  m.def("sample_hmc", &sample_hmc);

  m.def(
      "scaled_likelihood",
      [](RowMatrixView Y, const Covariance& covariance, double weight_precision) {
        return std::make_unique<ExactLikelihood>(Y, covariance, weight_precision);
      },
      array("Y"), py::arg("covariance"), py::arg("weight_precision"), ReleaseGil());
  m.def("add_drift", &ExactLikelihood::add_drift);
  m.def("column_weights", [](const ExactLikelihood& self) { return Vector(self.weights()); });

  py::class_<Transitions>(m, "Transitions", py::module_local())
      .def(py::init<std::vector<Index>, RowMatrix, RowMatrix>())
      .def("gather", [](const Transitions& self, RowMatrixView X) {
        std::pair<RowMatrix, RowMatrix> pairs;
        self.gather(X, pairs.first, pairs.second);
        return pairs;
      });
  bind_part<DynamicsPrior, LatentPrior, Transitions, Covariance, double>(m, "DynamicsPrior");
}

const Binder dynamics_binder(bind_dynamics);
}  // namespace
}  // namespace kernfold
