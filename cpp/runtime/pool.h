// The one thread pool. Workers start on first need, sleep when idle, and start anew after fork.
#pragma once
#include <algorithm>
#include <functional>

#include "runtime/interrupt.h"

namespace glassrnn {

void run_on_pool(Index tasks, int threads, const std::function<void(Index)>& task);

// Runs task(0) to task(tasks - 1) on at most `threads` threads, the caller among them. Any number
// of threads may call this at once. If a task throws, those not yet started are dropped and the
// caller gets the exception; those under way stop at their next check_interrupt.
template <class Task>
void parallel_for(Index tasks, int threads, Task&& task) {
  if (tasks > 1 && threads > 1) return run_on_pool(tasks, threads, std::ref(task));
  for (Index index = 0; index < tasks; ++index) task(index);
}

// How many threads a job can keep busy for longer than it takes to wake them.
inline int useful_threads(int threads, double nanoseconds) {
  return int(std::clamp(nanoseconds / 20e3, 1.0, double(threads)));
}

// Runs task(begin, end) over equal parts of [0, count), one for each useful thread.
template <class Task>
void parallel_ranges(Index count, int threads, double nanoseconds, Task&& task) {
  const Index parts = std::min<Index>(count, useful_threads(threads, nanoseconds));
  parallel_for(parts, threads,
               [&](Index part) { task(count * part / parts, count * (part + 1) / parts); });
}

}  // namespace glassrnn
