#pragma once
#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "linalg/types.hpp"

namespace py = pybind11;

namespace kernfold {
using ReleaseGil = py::call_guard<py::gil_scoped_release>;

// An array argument. A wrong layout or type fails, so there is no hidden copy.
inline py::arg array(const char* name) { return py::arg(name).noconvert(); }

// Classes must be py::module_local(), because each instruction set has a module of its own.
void bind_linalg(py::module_& m);
void bind_covariance(py::module_& m);
void bind_gp(py::module_& m);
void bind_latent(py::module_& m);
}  // namespace kernfold
