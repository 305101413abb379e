#pragma once
#include <deque>
#include <mutex>

#include "linalg/parallel.hpp"

namespace kernfold {
// Calls body(job, turn) for each turn of each job. A job's turns run in order, and jobs side by
// side. A thread takes whichever job has waited longest, so a few uneven jobs still end together.
template <class Body>
void take_turns(Index jobs, Index turns, Body body) {
  std::deque<std::pair<Index, Index>> waiting;
  for (Index job = 0; job < jobs && turns > 0; ++job) waiting.emplace_back(job, 0);
  std::mutex mutex;
  const int threads = static_cast<int>(std::min<Index>(jobs, max_threads()));
  parallel_for(threads, threads, [&](Index, int) {
    for (std::unique_lock lock(mutex); !waiting.empty();) {
      const auto [job, turn] = waiting.front();
      waiting.pop_front();
      lock.unlock();
      check_interrupt();
      body(job, turn);
      lock.lock();
      if (turn + 1 < turns) waiting.emplace_back(job, turn + 1);
    }
  });
}
}  // namespace kernfold
