#include "runtime/pool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace glassrnn {
namespace {

// Waking a sleeping core costs about as much as the gaps within a training step, so a thread
// stays awake this long before it sleeps.
constexpr auto kLinger = std::chrono::microseconds(200);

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

  void work() {
    try {
      for (Index index; (index = next++) < tasks;) task(index);
    } catch (...) {
      next = tasks;
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }
};

class Pool {
 public:
  void run(Job& job, int helpers) {
    {
      const std::lock_guard lock(mutex_);
      for (; workers_ < helpers; ++workers_) std::thread([this] { serve(); }).detach();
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
    finished_.wait(lock, alone);
  }

 private:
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
      job.work();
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
