#include "bindings/bindings.hpp"
#include "gp/mixture/evidence.hpp"
#include "gp/mixture/patches.hpp"
#include "gp/mixture/turns.hpp"

namespace kernfold {
namespace {
void bind_prior(py::module_& m) {
  py::classh<MixturePrior, LatentPrior>(m, "MixturePrior", py::module_local())
      .def(py::init([](Labels labels, Index q, double strength, double degrees, double scatter,
                       double concentration, bool finite) {
        return MixturePrior(labels, q, {strength, degrees, scatter}, concentration, finite);
      }))
      .def("evaluate",
           [](const MixturePrior& self, RowMatrixView X) {
             RowMatrix dX = RowMatrix::Zero(X.rows(), X.cols());
             const double value = self.evaluate(X, dX);
             return std::pair{value, std::move(dX)};
           })
      .def(
          "relabel",
          [](MixturePrior& self, RowMatrixView X, int sweeps, int splits,
             Random::result_type seed) {
            Random random(seed);
            for (int k = 0; k < splits; ++k) self.split_or_merge(X, random);
            for (int k = 0; k < sweeps; ++k) self.sweep(X, random);
            return Labels(self.labels());
          },
          array("X"), py::arg("sweeps"), py::arg("splits"), py::arg("seed"), ReleaseGil());
}

void bind_chain(py::module_& m) {
  py::class_<WarpedChain>(m, "WarpedChain", py::module_local())
      .def(py::init([](std::shared_ptr<Likelihood> likelihood, const MixturePrior& prior,
                       RowMatrixView X, Vector theta, Vector lower, Vector upper, Vector masses,
                       double step, Index max_leaps, Random::result_type seed) {
        return std::make_unique<WarpedChain>(likelihood, prior, X, theta, lower, upper, masses,
                                             HmcOptions{step, max_leaps}, seed);
      }))
      .def("energy",
           [](WarpedChain& self, VectorView point) {
             Vector gradient;
             const auto value = self.energy(point, gradient);
             return std::pair{value, std::move(gradient)};
           })
      .def_property_readonly("point", [](const WarpedChain& c) { return Vector(c.point()); })
      .def_property_readonly("latents", &WarpedChain::latents)
      .def_property_readonly("theta", &WarpedChain::theta)
      .def_property_readonly("labels", [](const WarpedChain& c) { return Labels(c.labels()); })
      .def_property_readonly("step", [](const WarpedChain& c) { return c.hmc().step(); })
      .def_property_readonly("last_energy", [](const WarpedChain& c) { return c.hmc().energy(); })
      .def_property_readonly("acceptance",
                             [](const WarpedChain& c) { return c.hmc().acceptance(); });
  py::classh<QuickLikelihood, Likelihood>(m, "QuickLikelihood", py::module_local())
      .def(py::init<RowMatrix, InducingBasis>())
      .def_property_readonly("n_inducing", &QuickLikelihood::count_inducing);
  m.def("estimate_evidence", &estimate_evidence, py::arg("chains"), array("Y"),
        py::arg("covariance"), py::arg("steps"), py::arg("readings"), ReleaseGil());
  m.def(
      "advance_fits",  // No two may share an objective.
      [](const std::vector<LatentFit*>& fits, Index iterations) {
        require(std::count(fits.begin(), fits.end(), nullptr) == 0, "A fit is missing.");
        take_turns(fits.size(), iterations,
                   [&](Index f, Index done) { fits[f]->advance(done + 1); });
      },
      py::arg("fits"), py::arg("iterations"), ReleaseGil());
  m.def("advance_chains", &advance, py::arg("chains"), py::arg("steps"), py::arg("adapt"),
        ReleaseGil());
}

void bind_mixture(py::module_& m) {
  bind_prior(m);
  bind_chain(m);
  py::class_<PatchMixture>(m, "PatchMixture", py::module_local())
      .def(py::init([](RowMatrixView means, RowMatrixView spans, VectorView variances,
                       VectorView log_weights, const std::vector<Index>& groups) {
        py::gil_scoped_release release;
        return PatchMixture(means, spans, variances, log_weights, groups);
      }))
      .def("log_density", &PatchMixture::log_density, array("Y"), ReleaseGil())
      .def("chances", &PatchMixture::chances, array("Y"), py::arg("count"), ReleaseGil())
      .def("likeliest", &PatchMixture::likeliest, array("Y"), ReleaseGil());
}

const Binder mixture_binder(bind_mixture);
}  // namespace
}  // namespace kernfold
