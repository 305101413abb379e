#pragma once
#include <chrono>
#include <thread>

#include "bindings/bindings.hpp"
#include "linalg/progress.hpp"

namespace kernfold {
// Calls the Python `Report`, which must outlive the result, from this thread only and 20 times a
// second at most. Needs no GIL to be made or copied.
inline Progress reporting_to(py::handle report) {
  using Clock = std::chrono::steady_clock;
  return [report, caller = std::this_thread::get_id(), last = Clock::now()](double done) mutable {
    if (std::this_thread::get_id() != caller || report.is_none()) return;
    if (Clock::now() - last < std::chrono::milliseconds(50)) return;
    last = Clock::now();
    const py::gil_scoped_acquire gil;
    report(done, py::none());
  };
}

}  // namespace kernfold
