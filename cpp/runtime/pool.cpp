#include "runtime/pool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace glassrnn {
namespace {

// Waking a sleeping core costs about as much as the gaps within a training step, so a thread
// stays awake this long before it sleeps.
constexpr auto kLinger = std::chrono::microseconds(200);
// A caller that waits for its helpers checks for an interrupt this often.
constexpr auto kPatience = std::chrono::milliseconds(50);

template <class Ready>
void linger_until(Ready ready) {
  const auto deadline = std::chrono::steady_clock::now() + kLinger;
  while (!ready() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

struct Job {
  const std::function<void(Index)>& task;
  const Index tasks;
  std::atomic<Index> next{0};
  std::atomic<int> helpers{0};
  std::atomic<bool> failed{false};
  std::exception_ptr error{};

  template <class Part>
  void attempt(Part part) {
    try {
      part();
    } catch (...) {
      next = tasks;
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }

  void work() {
    attempt([&] {
      for (Index index; (index = next++) < tasks;) task(index);
    });
  }
};

// Only the caller hears of an interrupt. Its helpers learn of it from the job.
struct Helper final : Interrupter {
  explicit Helper(Job& job) : job(job) {}
  void check() override {
    if (job.failed) throw std::exception();  // dropped: the job already has its error
  }
  void work() { job.work(); }
  Job& job;
};

class Pool {
 public:
  void run(Job& job, int helpers) {
    {
      const std::lock_guard lock(mutex_);
      helpers = hire(helpers);
      invitations_.insert(invitations_.end(), size_t(helpers), &job);
      invited_ = true;
    }
    for (int helper = 0; helper < helpers; ++helper) wake_.notify_one();
    job.work();

    std::unique_lock lock(mutex_);
    std::erase(invitations_, &job);
    invited_ = !invitations_.empty();
    lock.unlock();
    const auto alone = [&] { return job.helpers == 0; };
    linger_until(alone);
    if (alone()) return;
    lock.lock();
    while (!finished_.wait_for(lock, kPatience, alone)) {
      lock.unlock();
      if (!job.failed) job.attempt(check_interrupt);
      lock.lock();
    }
  }

 private:
  // Where a limit on memory or processes allows no more threads, those there are do the work.
  int hire(int wanted) {
    try {
      for (; workers_ < wanted; ++workers_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
    }
    return std::min(wanted, workers_);
  }

  [[noreturn]] void serve() {
    for (;;) {
      linger_until([&] { return invited_.load(); });
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [&] { return !invitations_.empty(); });
      Job& job = *invitations_.front();
      invitations_.pop_front();
      invited_ = !invitations_.empty();
      ++job.helpers;
      lock.unlock();
      Helper(job).work();
      lock.lock();
      --job.helpers;  // the job may be gone from here on
      finished_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_, finished_;
  std::deque<Job*> invitations_;
  std::atomic<bool> invited_{false};
  int workers_ = 0;
};

// Never destroyed: workers outlive main, and a forked child must not touch its parent's locks.
Pool* pool = [] {
#ifndef _WIN32
  pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
#endif
  return new Pool;
}();

}  // namespace

void run_on_pool(Index tasks, int threads, const std::function<void(Index)>& task) {
  Job job{task, tasks};
  pool->run(job, int(std::min<Index>(tasks, threads)) - 1);
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace glassrnn
