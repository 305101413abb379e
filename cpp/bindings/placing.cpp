// The ways from a new row to its latent and its density.
#include "bindings/bindings.hpp"
#include "gp/latent/back_constraints.hpp"
#include "gp/latent/placer.hpp"
#include "gp/latent/tether.hpp"
#include "gp/local/local_mixture.hpp"

namespace kernfold {
namespace {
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
      .def(py::init([](RowMatrixView rows, Vector weights, LocalMixture::Neighbours neighbours,
                       Matrix shared, Vector sizes, double spread, double own_share, double nu) {
        py::gil_scoped_release release;
        return LocalMixture(rows, std::move(weights), std::move(neighbours), std::move(shared),
                            std::move(sizes), spread, own_share, nu);
      }))
      .def("nearest", &LocalMixture::nearest, py::arg("count"), ReleaseGil())
      .def(
          "condition",
          [](const LocalMixture& self, RowMatrixView Y, const LocalMixture::RowNumbers& left_out,
             Index most, int moments) {
            auto [log_density, mean, variance] = self.condition(Y, left_out, most, moments);
            return std::tuple{std::move(log_density), std::move(mean), std::move(variance)};
          },
          array("Y"), py::arg("left_out"), py::arg("most"), py::arg("moments"), ReleaseGil());

  py::class_<Tether>(m, "Tether", py::module_local())
      .def(py::init<RowMatrixView, RowMatrixView>())
      .def("hold", &Tether::hold, ReleaseGil());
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

const Binder placing_binder(bind_placing);
}  // namespace
}  // namespace kernfold
