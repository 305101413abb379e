#pragma once
#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "gp/registry.hpp"

namespace py = pybind11;

namespace kernfold {
using ReleaseGil = py::call_guard<py::gil_scoped_release>;

// An array argument. A wrong layout or type fails, so there is no hidden copy.
inline py::arg array(const char* name) { return py::arg(name).noconvert(); }

// The result keeps argument N alive. py::keep_alive<0, N> says that too, but crashes on an argument
// that cannot be converted, as it then takes pybind11's mark for "no match" to be the result.
template <std::size_t N>
struct ResultKeeps {};

// A file defines one static Binder, whose function then runs on import. Classes must be
// py::module_local(), because each instruction set has a module of its own.
struct Binder {
  // pybind11 must know a base class before it meets a class derived from it.
  enum Stage { kBaseClasses, kRest };
  explicit Binder(void (*bind)(py::module_&), Stage stage = kRest);
};

// Binds each part that has registered itself, as a function of its numbers.
template <class Base>
void bind_registered(py::module_& m) {
  for (const auto& [name, maker] : Registered<Base>::makers())
    m.def(name.c_str(), [make = maker](const py::args& numbers) {
      return make(numbers.cast<std::vector<double>>());
    });
}

// Binds a class that Python only constructs and hands on.
template <class Part, class Base, class... Arguments>
void bind_part(py::module_& m, const char* name) {
  py::classh<Part, Base>(m, name, py::module_local()).def(py::init<Arguments...>());
}
}  // namespace kernfold

template <std::size_t N>
struct py::detail::process_attribute<kernfold::ResultKeeps<N>>
    : process_attribute_default<kernfold::ResultKeeps<N>> {
  static void postcall(function_call& call, handle result) {
    if (result && result.ptr() != PYBIND11_TRY_NEXT_OVERLOAD) keep_alive_impl(0, N, call, result);
  }
};
