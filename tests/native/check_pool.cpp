// For ThreadSanitizer: the pool under callers that overlap, throw, nest and pause. Results go to
// plain memory, so any ordering that the pool fails to give is reported as a race.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "runtime/pool.h"

using namespace glassrnn;

namespace {

constexpr int kCallers = 4, kRounds = 300;

void expect(bool holds, const char* promise) {
  if (holds) return;
  std::printf("broken: %s\n", promise);
  std::exit(1);
}

void check_each_task_runs_once(Index tasks, int threads) {
  std::vector<int> runs(tasks);
  parallel_for(tasks, threads, [&](Index task) {
    std::this_thread::yield();  // so that helpers get tasks even on one core
    ++runs[task];
  });
  expect(std::count(runs.begin(), runs.end(), 1) == tasks, "each task runs once");
}

void check_errors_reach_the_caller(int threads) {
  bool caught = false;
  try {
    parallel_for(8, threads, [](Index task) {
      std::this_thread::yield();
      if (task > 1) throw task;
    });
  } catch (Index task) {
    caught = task > 1;
  }
  expect(caught, "the caller gets a task's exception");
}

void call_often() {
  for (int round = 0; round < kRounds; ++round) {
    const int threads = 2 + round % 5;
    check_each_task_runs_once(round % 17, threads);
    check_errors_reach_the_caller(threads);
    parallel_for(3, threads, [&](Index) { check_each_task_runs_once(4, threads); });
    if (round % 20 == 0) {
      // Longer than threads linger, so that both workers and callers fall asleep.
      const auto pause = [](Index task) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1 + 2 * task));
      };
      pause(0);
      parallel_for(2, threads, pause);
    }
  }
}

}  // namespace

int main() {
  call_often();
  std::vector<std::thread> callers;
  for (int caller = 0; caller < kCallers; ++caller) callers.emplace_back(call_often);
  for (std::thread& caller : callers) caller.join();
  std::puts("the pool works");
}
