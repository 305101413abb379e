// A module of its own, so that Python can ask what is safe before it loads any vector code.
#include "cpu.hpp"

#include <pybind11/stl.h>

PYBIND11_MODULE(_cpu, m) { m.def("supported_levels", &kernfold::supported_levels); }
