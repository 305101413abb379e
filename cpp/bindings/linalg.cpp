#include "bindings/bindings.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
void bind_linalg(py::module_& m) {
  m.def(
      "product",
      [](RowMatrixView A, RowMatrixView B) -> RowMatrix {
        require(A.cols() == B.rows(), "A must have one column for each row of B.");
        return product(B.transpose(), A.transpose()).transpose();
      },
      array("A"), array("B"), ReleaseGil());

  m.def(
      "cholesky_solve",
      [](MatrixView K, MatrixView B) {
        require(K.rows() == B.rows() && K.cols() == B.rows() && B.size() > 0,
                "K must be square, with one row for each row of B.");
        Cholesky cholesky(K.rows());
        if (!cholesky.factor(K)) throw NumericalError("K is not positive definite.");
        return cholesky.solve(B);
      },
      array("K"), array("B"), ReleaseGil());
}

const Binder linalg_binder(bind_linalg);
}  // namespace
}  // namespace kernfold
