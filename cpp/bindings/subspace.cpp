#include "bindings/progress.hpp"
#include "linalg/leading.hpp"
#include "linalg/order.hpp"

namespace kernfold {
namespace {
using Sets = std::vector<Scatter::Pointer>;

const Sets& present(const Sets& sets) {
  for (const auto& set : sets) require(set != nullptr, "A set of rows is None.");
  return sets;
}

// Rows point into their arrays, so whatever returns Rows keeps its arguments alive.
void bind_subspace(py::module_& m) {
  using KeepFirst = ResultKeeps<1>;
  using KeepSecond = ResultKeeps<2>;
  py::class_<Rows>(m, "Rows", py::module_local())
      .def_static(
          "dense", [](RowMatrixView X) { return Rows::of_columns(X.transpose()); }, array("X"),
          KeepFirst())
      .def_static("compressed", &Rows::compressed, array("values"), array("columns"),
                  array("starts"), py::arg("cols"), KeepFirst(), KeepSecond())
      .def_property_readonly("shape", [](const Rows& X) { return std::pair(X.rows(), X.cols()); })
      .def_property_readonly("size", [](const Rows& X) { return Index(X.stored_size()); })
      .def_property_readonly("is_sparse", &Rows::is_sparse)
      .def("followed_by", &Rows::followed_by, KeepFirst(), KeepSecond())
      .def("take", py::overload_cast<IndicesView>(&Rows::take, py::const_), KeepFirst())
      .def("scaled", &Rows::scaled, KeepFirst())
      .def("transposed",
           [](const Rows& X) { return X.transposed_block({0, X.rows()}, {0, X.cols()}); })
      .def("times", &Rows::times, ReleaseGil())
      .def("squared_norms", &Rows::squared_norms, ReleaseGil());

  m.def(
      "leading_eigenvectors",
      [](MatrixView A, Index k) {
        require(A.rows() == A.cols(), "The matrix must be square.");
        require(k >= 1 && k <= A.rows(), "The number of eigenvectors must be from 1 to the size.");
        auto [values, vectors] = leading_eigenvectors(A, k);
        return std::pair(std::move(values), std::move(vectors));
      },
      array("A"), py::arg("k"), ReleaseGil());

  // Nothing but the Python object that it came from keeps a Scatter's data alive.
  py::class_<Scatter, Scatter::Pointer>(m, "Scatter", py::module_local())
      .def(py::init([](const Rows& X) {
             require(X.rows() > 0, "There are no rows.");
             const py::gil_scoped_release release;
             return std::make_shared<Scatter>(X);
           }),
           py::keep_alive<1, 2>())
      .def(py::init<const Rows&, Scatter::Pointer, Scatter::Pointer, bool>(), py::arg("rows"),
           py::arg("first").none(false), py::arg("second").none(false),
           py::arg("separately") = false, py::keep_alive<1, 2>(), py::keep_alive<1, 3>(),
           py::keep_alive<1, 4>())
      .def_property_readonly("is_tame", &Scatter::is_tame)
      .def_property_readonly("shape", [](const Scatter& set) {
        return std::pair(set.rows().rows(), set.rows().cols());
      });
  m.def("gram_size",
        [](const Sets& sets, Index k) { return Scatter::gram_size(present(sets), k); });
  m.def(
      "principal_subspaces",
      [](const Sets& sets, Index k, double tolerance, py::handle report) {
        std::vector<std::pair<Vector, Matrix>> results;
        for (auto& [values, basis] :
             Scatter::axes(present(sets), k, tolerance, reporting_to(report)))
          results.emplace_back(std::move(values), std::move(basis));
        return results;
      },
      py::arg("sets"), py::arg("k"), py::arg("tolerance") = kFullAccuracy,
      py::arg("report") = py::none(), ReleaseGil());

  m.def("spread_indices", &spread_indices);
  m.def("sorted_order", &sorted_order, ReleaseGil());
}

const Binder subspace_binder(bind_subspace);
}  // namespace
}  // namespace kernfold
