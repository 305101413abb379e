// Making a latent model's starts, and racing them.
#include "bindings/bindings.hpp"
#include "gp/latent/fit.hpp"
#include "gp/latent/paths.hpp"

namespace kernfold {
namespace {
void bind_starts(py::module_& m) {
  m.def("squared_distances", &all_squared_distances, ReleaseGil());
  m.def("path_lengths", &path_lengths, ReleaseGil());
  m.def("advance_together", &advance_together, ReleaseGil());
}

const Binder starts_binder(bind_starts);
}  // namespace
}  // namespace kernfold
