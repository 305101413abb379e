#include "gp/covariance/covariance.hpp"

#include "bindings/bindings.hpp"

namespace kernfold {
namespace {
void bind_covariance(py::module_& m) {
  py::class_<Term, TermPointer>(m, "Term", py::module_local());
  m.def("constant_term", &constant_term);
  m.def("white_term", &white_term);
  m.def("linear_term", &linear_term);
  m.def("dot_product_term", &dot_product_term);
  m.def("rbf_term", &rbf_term);
  m.def("matern_term", &matern_term);
  m.def("rational_quadratic_term", &rational_quadratic_term);
  m.def("periodic_term", &periodic_term);
  m.def("sum_term", &sum_term, py::arg("left").none(false), py::arg("right").none(false));
  m.def("product_term", &product_term, py::arg("left").none(false), py::arg("right").none(false));
  m.def("power_term", &power_term, py::arg("base").none(false), py::arg("exponent"));

  py::class_<Covariance>(m, "Covariance", py::module_local())
      .def(py::init<TermPointer, Vector, std::vector<Index>>())
      .def("check_dimensions", &Covariance::check_dimensions);
}

const Binder covariance_binder(bind_covariance, Binder::kBaseClasses);
}  // namespace
}  // namespace kernfold
