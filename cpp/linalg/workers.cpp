#include "linalg/workers.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace kernfold {
namespace {
using Clock = std::chrono::steady_clock;
constexpr int kMostWorkers = 255;
constexpr long kTurnsBeforeYield = 1000;                   // Some tens of microseconds.
constexpr auto kStayAwake = std::chrono::milliseconds(2);  // Spans the Python between two loops.

struct Job {
  const std::function<void(int)>* work = nullptr;
  std::atomic<int> started{0}, finished{0};
};
Job busy, dismissed;  // Only their addresses matter.

class alignas(128) Worker {
 public:
  Worker() : thread_([this] { serve(); }) {}

  bool offer(Job* job) {
    if (!replace(nullptr, job)) return false;
    if (asleep_.load() && asleep_.exchange(false)) {
      const std::lock_guard lock(mutex_);
      alarm_.notify_one();
    }
    return true;
  }
  bool withdraw(Job* job) { return replace(job, nullptr); }
  bool dismiss() {
    if (!offer(&dismissed)) return false;
    thread_.join();
    return true;
  }

 private:
  bool replace(Job* from, Job* to) {
    return slot_.load() == from && slot_.compare_exchange_strong(from, to);
  }

  void serve() {
    for (Job* job; (job = next_offer()) != &dismissed;) {
      if (!replace(job, &busy)) continue;
      (*job->work)(++job->started);
      slot_ = nullptr;
      ++job->finished;  // The job may be gone after this.
    }
  }

  // A worker that wakes too late for one loop stays up for the next.
  Job* next_offer() {
    for (;; sleep()) {
      const auto bedtime = Clock::now() + kStayAwake;
      for (long turn = 0; !relax(turn) || Clock::now() < bedtime; ++turn)
        if (Job* job = slot_.load()) return job;
      if (Job* job = slot_.load()) return job;
    }
  }

  void sleep() {
    std::unique_lock lock(mutex_);
    asleep_ = true;
    alarm_.wait(lock, [&] { return !asleep_ || slot_.load(); });
    asleep_ = false;
  }

  std::atomic<Job*> slot_{nullptr};  // Null, an offer that may still be withdrawn, or &busy.
  std::atomic<bool> asleep_{false};
  std::mutex mutex_;
  std::condition_variable alarm_;
  std::thread thread_;
};

// Never destroyed, as a daemon thread of Python's may be in a loop when the process ends.
Worker* workers[kMostWorkers];
int hired = 0;
std::mutex roster;

bool hire() {
  if (hired == kMostWorkers) return false;
  try {
    workers[hired] = new Worker;
  } catch (const std::exception&) {
    return false;  // The system allows no more threads, so the loop makes do with fewer.
  }
  return ++hired;
}

// A child of fork() has no thread but the caller's, and Python warns of a fork beside others. So
// dismiss the idle workers; each process hires new ones when it needs them.
void before_fork() {
  roster.lock();
  int kept = 0;
  for (int i = 0; i < hired; ++i) {
    if (workers[i]->dismiss())
      delete workers[i];
    else
      workers[kept++] = workers[i];
  }
  hired = kept;
}

[[maybe_unused]] const int fork_handler =
    pthread_atfork(before_fork, [] { roster.unlock(); }, [] { hired = 0, roster.unlock(); });
}  // namespace

bool relax(long turn) {
  if (turn >= kTurnsBeforeYield) return std::this_thread::yield(), true;
#if defined(__SSE2__)
  __builtin_ia32_pause();
#endif
  return false;
}

void share_work(int helpers, const std::function<void(int)>& work,
                const std::function<void()>& waiting) {
  Job job{&work};
  int offers = 0;
  {
    const std::lock_guard lock(roster);
    for (int i = 0; offers < helpers && (i < hired || hire()); ++i)
      offers += workers[i]->offer(&job);
  }
  work(0);
  if (job.started < offers) {
    const std::lock_guard lock(roster);
    for (int i = 0; i < hired; ++i) offers -= workers[i]->withdraw(&job);
  }
  for (long turn = 0; job.finished < offers; ++turn)
    if (relax(turn)) waiting();
}
}  // namespace kernfold
