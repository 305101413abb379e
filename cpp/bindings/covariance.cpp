#include "gp/covariance/covariance.hpp"

#include "bindings/bindings.hpp"
#include "gp/covariance/radial.hpp"

namespace kernfold {
namespace {
void bind_covariance(py::module_& m) {
  py::class_<Term, TermPointer>(m, "Term", py::module_local());
  bind_registered<Term>(m);
  m.def("sum_term", &sum_term, py::arg("left").none(false), py::arg("right").none(false));
  m.def("product_term", &product_term, py::arg("left").none(false), py::arg("right").none(false));
  m.def("power_term", &power_term, py::arg("base").none(false), py::arg("exponent"));
  m.def("radial_profile", [](const Term& term, VectorView r2) {
    return dynamic_cast<const RadialTerm&>(term).tabulate(r2);
  });

  py::class_<Covariance>(m, "Covariance", py::module_local())
      .def(py::init<TermPointer, Vector, std::vector<Index>>())
      .def("check_dimensions", &Covariance::check_dimensions);
}

const Binder covariance_binder(bind_covariance, Binder::kBaseClasses);
}  // namespace
}  // namespace kernfold
