// The threads that help with parallel loops.
//
// An OpenMP region waits for every thread of its team, even one that never got a core, so a loop of
// microseconds stalls for milliseconds beside a spinning BLAS or another program. libgomp also ends
// and restarts threads whenever the team's size changes. Here the caller starts at once, and waits
// only for the workers that came in time to take a task.
#pragma once
#include <functional>

namespace kernfold {
// Calls work(0), and meanwhile work(1) to work(helpers) on such workers as start before work(0)
// returns. Ends when all of those calls have, and calls waiting() now and then until they do.
// Neither function may throw. Allocates only to start a thread.
void share_work(int helpers, const std::function<void(int)>& work,
                const std::function<void()>& waiting);

// One turn of a loop that waits for another thread. Later turns give up the core, which that thread
// may need, and return true.
bool relax(long turn);
}  // namespace kernfold
