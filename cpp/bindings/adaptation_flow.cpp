#include "adaptation/columns.hpp"
#include "adaptation/flow.hpp"
#include "adaptation/pls.hpp"
#include "bindings/progress.hpp"
#include "linalg/svd.hpp"

namespace kernfold {
namespace {
void require_same_space(MatrixView A, MatrixView B) {
  require(A.rows() == B.rows() && A.size() > 0 && B.size() > 0,
          "The bases must have the same number of rows, and a column each.");
}

void bind_columns(py::module_& m) {
  m.def(
      "column_statistics",
      [](const Rows& X, IndicesView groups, Index n_groups) {
        auto [mean, deviation, minimum, ties] = column_statistics(X, groups, n_groups);
        return std::tuple(std::move(mean), std::move(deviation), std::move(minimum),
                          std::move(ties));
      },
      ReleaseGil());
  m.def("standardize", &standardize, ResultKeeps<1>(), ResultKeeps<5>(), ReleaseGil());
  m.def("restore", &restore, ReleaseGil());
  m.def("all_finite", &all_finite, ReleaseGil());
  m.def("copy_by_rows", &copy_by_rows, ReleaseGil());
  m.def("take_roots", &take_roots, ResultKeeps<1>(), ResultKeeps<5>(), ReleaseGil());
}

void bind_adaptation_flow(py::module_& m) {
  bind_columns(m);

  py::class_<PrincipalPairs>(m, "PrincipalPairs", py::module_local())
      .def(py::init([](MatrixView Ps, MatrixView Pt, bool with_vectors) {
        const py::gil_scoped_release release;
        require_same_space(Ps, Pt);
        return principal_pairs(Ps, Pt, with_vectors);
      }))
      .def_readonly("angles", &PrincipalPairs::angles)
      .def_readonly("S", &PrincipalPairs::S)
      .def_readonly("T", &PrincipalPairs::T)
      .def("factor", &flow_factor, ReleaseGil())
      .def("samples", &flow_samples, ReleaseGil());

  m.def(
      "flow_kernel",
      [](MatrixView Ps, MatrixView Pt, Eigen::Ref<Matrix> G) {
        require_same_space(Ps, Pt);
        require(Ps.cols() == Pt.cols(), "The bases must have the same width.");
        flow_kernel(Ps, Pt, G);
      },
      ReleaseGil());

  m.def(
      "orthonormal_basis",
      [](MatrixView A) {
        require(A.size() > 0, "The matrix is empty.");
        return orthonormal_basis(A);
      },
      ReleaseGil());

  m.def(
      "subspace_disagreement",
      [](MatrixView source, MatrixView target, MatrixView pooled) {
        require_same_space(source, pooled), require_same_space(target, pooled);
        require(source.cols() == pooled.cols() && target.cols() == pooled.cols(),
                "The bases must have the same width.");
        return subspace_disagreement(source, target, pooled);
      },
      ReleaseGil());

  m.def(
      "pls_weights",
      [](const Rows& X, IndicesView labels, Index n_classes, Index k, py::handle report) {
        require(labels.size() == X.rows() && X.rows() > 0 && k > 0, "Each row needs a label.");
        return pls_weights(X, labels, n_classes, k, reporting_to(report));
      },
      ReleaseGil());
}

const Binder adaptation_flow_binder(bind_adaptation_flow);
}  // namespace
}  // namespace kernfold
