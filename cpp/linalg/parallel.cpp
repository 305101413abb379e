#include "linalg/parallel.hpp"

#include <omp.h>
#include <pthread.h>

#include <chrono>
#include <exception>
#include <limits>
#include <utility>

#include "linalg/workers.hpp"

namespace kernfold {
namespace {
using Clock = std::chrono::steady_clock;
struct Cancelled {};

// About 50 microseconds of work: less than that does not repay waking a thread. The race detector
// should see small loops on threads too.
#if defined(__SANITIZE_THREAD__)
constexpr double kFlopsPerThread = 1;
#else
constexpr double kFlopsPerThread = 2e6;
#endif
constexpr auto kHookInterval = std::chrono::milliseconds(100);

std::atomic<int> thread_cap{std::numeric_limits<int>::max()};
std::atomic<int> busy_threads{0};
const int cores = omp_get_num_procs();
thread_local bool in_loop = false, in_shared_loop = false;
void (*interrupt_hook)() = nullptr;
thread_local const std::atomic<bool>* loop_failed = nullptr;
thread_local Clock::time_point last_hook_call;

// Covariances of distant points underflow in products, and Intel processors take some hundred
// times longer over such numbers. So tasks round results below 1e-308 to zero.
struct FlushTinyResults {
#if defined(__SSE2__)
  const unsigned before = _MM_GET_FLUSH_ZERO_MODE();
  FlushTinyResults() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  ~FlushTinyResults() { _MM_SET_FLUSH_ZERO_MODE(before); }
#endif
};

// What a nested loop may ask for depends on what the outer one wanted, and not on what it got.
struct InsideLoop {
  explicit InsideLoop(int wanted) { in_loop = true, in_shared_loop |= wanted > 1; }
  ~InsideLoop() { in_loop = was_in_loop, in_shared_loop = was_shared; }
  const bool was_in_loop = in_loop, was_shared = in_shared_loop;
};

// Loops that several Python threads run at once share the cores, as more threads than cores would
// spin against each other. Results depend on a loop's tasks, and never on how many threads ran
// them.
class Team {
 public:
  explicit Team(int wanted) : outermost_(!in_loop), inside_(wanted) {
    const int others = busy_threads.load(std::memory_order_relaxed) - !outermost_;
    const int free = std::min(cores, thread_cap.load()) - others;
    size = wanted > 1 && others > 0 ? std::clamp(free, 1, wanted) : wanted;
    if (outermost_) busy_threads.fetch_add(size, std::memory_order_relaxed);
  }
  ~Team() {
    if (outermost_) busy_threads.fetch_sub(size, std::memory_order_relaxed);
  }
  int size;

 private:
  const bool outermost_;
  const InsideLoop inside_;
};

[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { busy_threads = 0; });
}  // namespace

int max_threads() {
  return in_shared_loop || omp_in_parallel() ? 1
                                             : std::min(omp_get_max_threads(), thread_cap.load());
}

void cap_threads(int threads) { thread_cap = std::max(threads, 1); }

int threads_for(double flops) {
  return static_cast<int>(std::clamp<double>(flops / kFlopsPerThread, 1, max_threads()));
}

void detail::run_tasks(Index count, int threads, const std::function<void(Index, int)>& body) {
  const Team team(static_cast<int>(std::min<Index>(threads, count)));
  if (team.size <= 1) {
    [[maybe_unused]] const FlushTinyResults flush;
    for (Index task = 0; task < count; ++task) {
      check_interrupt();
      body(task, 0);
    }
    return;
  }
  std::atomic<Index> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr error;
  const auto guarded = [&](const auto& call) {
    try {
      call();
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  };
  const auto work = [&](int thread) {
    const InsideLoop inside(threads);
    [[maybe_unused]] const FlushTinyResults flush;
    const auto* outer = std::exchange(loop_failed, &failed);
    guarded([&] {
      for (Index task; (task = next++) < count;) {
        check_interrupt();
        body(task, thread);
      }
    });
    loop_failed = outer;
  };
  const auto waiting = [&] {
    if (!failed) guarded(check_interrupt);
  };
  share_work(team.size - 1, std::ref(work), std::ref(waiting));
  if (error) std::rethrow_exception(error);
}

void wait_until(const std::atomic<Index>& counter, Index target) {
  for (long turn = 0; counter.load(std::memory_order_acquire) < target; ++turn)
    if (relax(turn)) check_interrupt();
}

void check_interrupt() {
  if (loop_failed && *loop_failed) throw Cancelled{};
  const auto now = Clock::now();
  if (!interrupt_hook || now - last_hook_call < kHookInterval) return;
  last_hook_call = now;
  interrupt_hook();
}

void set_interrupt_hook(void (*hook)()) { interrupt_hook = hook; }
}  // namespace kernfold
