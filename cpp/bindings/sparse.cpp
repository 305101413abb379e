// Models with inducing points. Sums over rows cross to Python as tuples of arrays, which it can
// add up and send between processes.
#include "bindings/bindings.hpp"
#include "gp/sparse/collapsed.hpp"
#include "gp/sparse/latents.hpp"
#include "gp/sparse/newton_placer.hpp"
#include "gp/sparse/scaling.hpp"
#include "gp/sparse/selection.hpp"
#include "gp/sparse/stochastic.hpp"

namespace kernfold {
namespace {
using SummandTuple = std::tuple<Index, std::vector<Index>, Index, Index>;
using StatisticsTuple = std::tuple<Matrix, Matrix, Matrix, double>;
using PosteriorTuple = std::tuple<Matrix, Matrix, Vector>;

InducingBasis make_basis(const Covariance& covariance, const std::vector<SummandTuple>& parts,
                         Index draws) {
  std::vector<Summand> summands;
  for (const auto& [kind, factors, begin, end] : parts) {
    require(0 <= kind && kind <= Summand::kOther && 0 <= begin && begin <= end, "No such part.");
    summands.push_back({static_cast<Summand::Kind>(kind), factors, {begin, end}});
  }
  return {covariance, summands, draws};
}

template <class Struct, class Tuple>
Struct from_tuple(Tuple tuple) {
  return std::apply([](auto&... parts) { return Struct{std::move(parts)...}; }, tuple);
}

PosteriorTuple to_tuple(const InducingPosterior& q) { return {q.mean, q.covariance, q.shares}; }

void bind_basis(py::module_& m) {
  py::class_<InducingBasis>(m, "InducingBasis", py::module_local())
      .def(py::init([](const Covariance& covariance, const std::vector<SummandTuple>& parts,
                       Index draws, RowMatrixView Z, VectorView theta) {
        py::gil_scoped_release release;
        InducingBasis basis = make_basis(covariance, parts, draws);
        if (!basis.move_to(Z, theta))
          throw NumericalError("The inducing points' covariance is not positive definite.");
        return basis;
      }))
      .def(
          "statistics",
          [](const InducingBasis& self, RowMatrixView Y, RowMatrixView mean, RowMatrixView variance,
             Index first, const Matrix& weights) {
            Statistics s = sum_statistics(self, {Y, mean, variance, Vector(), first}, weights);
            return StatisticsTuple{s.gram, s.spread, s.pull, s.rest};
          },
          ReleaseGil())
      .def(
          "gradients",
          [](const InducingBasis& self, RowMatrixView Y, RowMatrixView mean, RowMatrixView variance,
             Index first, PosteriorTuple q) {
            RowMatrix d_mean, d_variance;
            const BasisGradient gradient =
                sum_gradients(self, {Y, mean, variance, Vector(), first},
                              from_tuple<InducingPosterior>(q), &d_mean, &d_variance);
            return std::tuple{std::move(d_mean), std::move(d_variance), flatten(self, gradient)};
          },
          ReleaseGil())
      .def(
          "collapse",
          [](const InducingBasis& self, StatisticsTuple sums) {
            const auto statistics = from_tuple<Statistics>(sums);
            check_shapes(self, statistics, statistics.pull.cols());
            InducingPosterior q;
            BasisGradient gradient = self.zero_gradient();
            const auto value = collapse(statistics, q);
            if (value) finish_gradient(self, statistics, q, gradient);
            return std::tuple{value, to_tuple(q), flatten(self, gradient)};
          },
          ReleaseGil())
      .def(
          "natural_step",
          [](const InducingBasis& self, StatisticsTuple sums, double rate, PosteriorTuple q,
             Matrix information) {
            RunningPosterior running{from_tuple<InducingPosterior>(q), information};
            BasisGradient gradient = self.zero_gradient();
            const auto value =
                natural_step(self, from_tuple<Statistics>(sums), rate, running, gradient);
            return std::tuple{value, to_tuple(running.q), running.information,
                              flatten(self, gradient)};
          },
          ReleaseGil())
      .def("carry_mean", &carry_mean, ReleaseGil())
      .def("posterior", &InducingBasis::posterior, ReleaseGil())
      .def_property_readonly("noise", &InducingBasis::noise)
      .def_property_readonly("inverse_factor", &InducingBasis::inverse_factor);
}

void bind_sparse(py::module_& m) {
  bind_basis(m);
  py::class_<NewtonPlacer>(m, "NewtonPlacer", py::module_local())
      .def(py::init([](std::shared_ptr<Posterior> posterior, RowMatrixView anchors, double noise) {
        py::gil_scoped_release release;
        return NewtonPlacer(posterior, anchors, noise);
      }))
      .def(
          "place",
          [](const NewtonPlacer& self, RowMatrixView Y, RowMatrixView prior_mean,
             RowMatrixView prior_variance) {
            auto [mean, variance] = self.place(Y, prior_mean, prior_variance);
            return std::pair{std::move(mean), std::move(variance)};
          },
          ReleaseGil());
  m.def("choose_inducing", &choose_inducing, ReleaseGil());
  bind_part<SparseScaling, Preconditioner, Index, Index, bool, Index,
            std::shared_ptr<Preconditioner>>(m, "SparseScaling");
  py::classh<CollapsedBound, Likelihood>(m, "CollapsedBound", py::module_local())
      .def(py::init([](RowMatrixView Y, const Covariance& covariance,
                       const std::vector<SummandTuple>& parts, Index draws, Index count, Index q,
                       const Vector& extra_noise) {
             py::gil_scoped_release release;
             return std::make_unique<CollapsedBound>(Y, make_basis(covariance, parts, draws), count,
                                                     q, extra_noise);
           }),
           array("Y"), py::arg("covariance"), py::arg("summands"), py::arg("draws"), py::arg("m"),
           py::arg("q"), py::arg("extra_noise"), py::keep_alive<1, 2>())
      .def("posterior", [](const CollapsedBound& self) { return to_tuple(self.posterior()); });
  py::classh<GaussianDivergence, LatentPrior>(m, "GaussianDivergence", py::module_local())
      .def(py::init<RowMatrix, RowMatrix>(), py::arg("mean") = RowMatrix(),
           py::arg("variance") = RowMatrix())
      .def(
          "evaluate",
          [](const GaussianDivergence& self, RowMatrixView X) {
            RowMatrix dX = RowMatrix::Zero(X.rows(), X.cols());
            const double value = self.evaluate(X, dX);
            return std::pair{value, std::move(dX)};
          },
          ReleaseGil());
}

const Binder sparse_binder(bind_sparse);
}  // namespace
}  // namespace kernfold
