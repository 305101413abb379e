// The calls that read a user's rows where they lie, and those that make rows for one.
#include "gp/latent/units.hpp"

#include "bindings/bindings.hpp"
#include "gp/latent/principal.hpp"
#include "gp/local/draws.hpp"

namespace kernfold {
namespace {
// A view of A, which is first replaced by a copy in doubles unless its entries can be read as they
// are. NumPy's strides are in bytes, and may be negative, zero or no multiple of an entry's size.
Strided strided(py::array& A) {
  require(A.ndim() == 2, "The array must be a matrix.");
  const auto readable = [&](auto entry) {
    return py::isinstance<py::array_t<decltype(entry)>>(A) &&
           (reinterpret_cast<std::intptr_t>(A.data()) | A.strides(0) | A.strides(1)) %
                   sizeof entry ==
               0;
  };
  const bool single = readable(0.0f);
  if (!single && !readable(0.0)) A = A.attr("astype")("float64");
  const Index size = A.itemsize();
  return {A.data(), single, A.shape(0), A.shape(1), A.strides(0) / size, A.strides(1) / size};
}

void bind_conversions(py::module_& m) {
  py::class_<Units>(m, "Units", py::module_local())
      .def(py::init<Vector, Vector>())
      .def("to_model",
           [](const Units& self, py::array X, const std::optional<Indices>& chosen) {
             const Strided rows = strided(X);
             py::gil_scoped_release release;
             return self.to_model(rows, chosen);
           })
      .def("to_data",
           [](const Units& self, py::array Y, bool shifted, bool spare) {
             using Plain = py::array_t<double, py::array::c_style | py::array::forcecast>;
             const Plain given(Y);
             require(given.ndim() == 2, "The array must be a matrix.");
             const Index n = given.shape(0), width = given.shape(1), d = self.columns();
             Plain X = spare && width == d ? given : Plain({n, d});
             const Eigen::Map<const RowMatrix> from(given.data(), n, width);
             Eigen::Map<RowMatrix> to(X.mutable_data(), n, d);
             {
               py::gil_scoped_release release;
               self.to_data(from, shifted, to);
             }
             return X;
           })
      .def("project", [](const Units& self, py::array X, py::array W) {
        const Strided rows = strided(X), weights = strided(W);
        py::gil_scoped_release release;
        return self.project(rows, weights);
      });

  m.def("principal_in_one_pass", [](py::array X, Index k) {
    const Strided rows = strided(X);
    py::gil_scoped_release release;
    auto found = principal_in_one_pass(rows, k);
    return found ? std::optional(
                       std::tuple{found->mean, found->deviation, found->squares, found->axes})
                 : std::nullopt;
  });

  py::class_<Sampler>(m, "Sampler", py::module_local()).def("draw", &Sampler::draw, ReleaseGil());
  m.def("local_sampler", &local_sampler, ReleaseGil());
  m.def("patch_sampler", &patch_sampler, ReleaseGil());
}

const Binder conversions_binder(bind_conversions);
}  // namespace
}  // namespace kernfold
