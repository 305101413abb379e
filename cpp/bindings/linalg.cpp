#include "bindings/bindings.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
void bind_linalg(py::module_& m) {
  m.def(
      "product",
      [](MatrixView A, MatrixView B) {
        require(A.cols() == B.rows(), "A must have one column for each row of B.");
        return product(A, B);
      },
      array("A"), array("B"), ReleaseGil());
  m.def("weighted_products", &weighted_products, ReleaseGil());
  m.def("weighted_squares", &weighted_squares, ReleaseGil());

  const auto apply = [](Matrix (Cholesky::*method)(MatrixView) const) {
    return [method](const Cholesky& self, MatrixView B) {
      require(B.rows() == self.size() && B.cols() > 0, "B must have one row for each row of K.");
      return (self.*method)(B);
    };
  };
  py::classh<Cholesky>(m, "Cholesky", py::module_local())
      .def(py::init([](MatrixView K) {
             require(K.rows() == K.cols() && K.size() > 0, "K must be square.");
             py::gil_scoped_release release;
             auto cholesky = std::make_unique<Cholesky>(K.rows());
             if (!cholesky->factor(K)) throw NumericalError("K is not positive definite.");
             return cholesky;
           }),
           array("K"))
      .def("whiten", apply(&Cholesky::whiten), array("B"), ReleaseGil())
      .def("solve", apply(&Cholesky::solve), array("B"), ReleaseGil())
      .def("inverse_diagonal", &Cholesky::inverse_diagonal, ReleaseGil())
      .def("log_determinant", &Cholesky::log_determinant)
      .def("lower",
           [](const Cholesky& self) { return self.lower().to_dense(self.size(), self.size()); });
}

const Binder linalg_binder(bind_linalg, Binder::kBaseClasses);
}  // namespace
}  // namespace kernfold
