#pragma once
#include <atomic>
#include <functional>

#include "linalg/types.hpp"

namespace kernfold {
// The threads that OpenMP (and so threadpoolctl) permits now; 1 inside a parallel loop.
int max_threads();

// Lowers max_threads() for the whole process, for limits that OpenMP does not see.
void cap_threads(int threads);

// How many threads pay off on a job of this many floating-point operations.
int threads_for(double flops);

namespace detail {
void run_tasks(Index count, int threads, const std::function<void(Index, int)>& body);
}

// Calls body(task, thread) for each task in [0, count), with thread in [0, threads).
// Tasks start in increasing order, so one may wait_until() an earlier one has got somewhere.
// Which thread runs a task varies: for repeatable sums, keep one partial sum for each task.
// The first exception stops the loop and is thrown again to the caller. Does not allocate.
template <class Body>
void parallel_for(Index count, int threads, Body&& body) {
  detail::run_tasks(count, threads, std::ref(body));
}

// Returns once `counter`, which an earlier task of the same loop raises, reaches `target`.
void wait_until(const std::atomic<Index>& counter, Index target);

// Throws if the user has interrupted the program or another task of this loop has failed.
// Costs a clock reading. parallel_for calls it before each task; long serial loops should too.
void check_interrupt();

// `hook` is called by check_interrupt() a few times a second, and throws to interrupt.
void set_interrupt_hook(void (*hook)());
}  // namespace kernfold
