#include <pthread.h>

#include <map>

#include "bindings/bindings.hpp"
#include "linalg/parallel.hpp"

namespace {
unsigned long main_thread;

// Python runs signal handlers on its main thread only, so other threads need not take the GIL.
void raise_pending_signal() {
  if (PyThread_get_thread_ident() != main_thread) return;
  py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

auto& binders() {
  static std::multimap<kernfold::Binder::Stage, void (*)(py::module_&)> by_stage;
  return by_stage;
}
}  // namespace

kernfold::Binder::Binder(void (*bind)(py::module_&), Stage stage) {
  binders().emplace(stage, bind);
}

PYBIND11_MODULE(KERNFOLD_MODULE, m) {
  using namespace kernfold;
  main_thread =
      py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  // In a child, the thread that forked is the main one.
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
  set_interrupt_hook(raise_pending_signal);
  py::register_local_exception_translator([](std::exception_ptr error) {
    try {
      if (error) std::rethrow_exception(error);
    } catch (const NumericalError& cause) {
      py::set_error(py::module_::import("numpy.linalg").attr("LinAlgError"), cause.what());
    }
  });

  m.def("max_threads", &max_threads);
  m.def("cap_threads", &cap_threads);
  for (const auto& [stage, bind] : binders()) bind(m);
}
