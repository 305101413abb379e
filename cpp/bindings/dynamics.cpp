// The parts of the scaled and the dynamical model.
#include "gp/latent/dynamics.hpp"

#include <pybind11/functional.h>

#include "bindings/bindings.hpp"
#include "gp/latent/chain.hpp"
#include "gp/latent/follower.hpp"
#include "gp/latent/forecaster.hpp"
#include "gp/latent/monte_carlo_em.hpp"
#include "gp/latent/pose.hpp"
#include "gp/latent/smoother.hpp"

namespace kernfold {
namespace {
using Seed = Random::result_type;
using PythonEnergy = std::function<std::pair<std::optional<double>, Vector>(Vector)>;

// Returns the draws that follow the burn-in, the tuned step and the acceptance.
auto sample_hmc(const PythonEnergy& function, Vector point, VectorView masses, Index burn_in,
                Index count, Seed seed) {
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

void bind_learning(py::module_& m) {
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
  bind_part<PathSmoother, Preconditioner, std::vector<Index>, Index, double, double, double>(
      m, "PathSmoother");

  py::class_<MonteCarloEm>(m, "MonteCarloEm", py::module_local())
      .def(py::init<std::shared_ptr<LatentObjective>, Vector, Vector, Vector, Seed>())
      .def("run_round", &MonteCarloEm::run_round, ReleaseGil())
      .def_property_readonly("theta", &MonteCarloEm::theta);
}

void bind_sequences(py::module_& m) {
  m.def(
      "sample_chain",
      [](IndexArray starts, IndexArray sources, Vector chances, RowMatrixView costs, double scale,
         Index count, Seed seed) {
        Random random(seed);
        return SparseChain(starts, sources, chances).sample(costs, scale, count, random);
      },
      ReleaseGil());

  py::class_<PathFollower>(m, "PathFollower", py::module_local())
      .def(py::init([](const Posterior& decoder, const Posterior& dynamics, Transitions transitions,
                       RowMatrix Y, Vector precisions, double observation, double step,
                       double weight) {
             return PathFollower(decoder, dynamics, transitions, Y,
                                 {precisions, observation, step, weight});
           }),
           py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def(
          "evaluate",
          [](const PathFollower& self, VectorView point) {
            Vector gradient;
            const double loss = self.evaluate(point, gradient);
            return std::pair{loss, std::move(gradient)};
          },
          ReleaseGil())
      .def("descend", &PathFollower::descend, ReleaseGil());

  py::class_<Forecaster>(m, "Forecaster", py::module_local())
      .def(py::init<std::shared_ptr<Posterior>, Covariance, Transitions, RowMatrixView,
                    VectorView>())
      .def("mean_path", &Forecaster::mean_path, ReleaseGil())
      .def("sample", &Forecaster::sample, ReleaseGil());
}

void bind_posing(py::module_& m) {
  using Parts = std::tuple<std::shared_ptr<Posterior>, std::vector<Index>, Vector, Vector, double>;
  py::class_<PoseLoss>(m, "PoseLoss", py::module_local())
      .def(py::init([](const std::vector<Parts>& parts, const Matrix& C, double caution) {
        std::vector<Style> styles;
        for (const auto& [posterior, features, scales, offset, share] : parts)
          styles.push_back({posterior, features, scales, offset, share});
        return PoseLoss(styles, C, caution);
      }))
      .def("evaluate",
           [](const PoseLoss& self, const Vector& point) {
             const Expansion at = self(point);
             return std::pair{at.value, at.gradient};
           })
      // It keeps the GIL, which it would need again every few microseconds for the constraint.
      .def("solve", [](const PoseLoss& self, decltype(RowConstraint::miss) miss,
                       decltype(RowConstraint::jacobian) jacobian, Vector mean, Vector scales,
                       const Vector& start) {
        const auto found = solve_pose(self, {miss, jacobian, mean, scales}, start);
        return std::tuple{found.x, found.loss, found.residual, found.reached};
      });
}

const Binder dynamics_binder([](py::module_& m) {
  bind_learning(m);
  bind_sequences(m);
  bind_posing(m);
});
}  // namespace
}  // namespace kernfold
