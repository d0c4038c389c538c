#pragma once
#include <pybind11/pybind11.h>

#include <chrono>
#include <thread>

namespace glassrnn {

// Lets Ctrl-C through during native work. Call it from any thread, without the GIL; it acts only
// on the thread that made it, and only ten times a second, since the GIL may be long in coming.
class InterruptCheck {
 public:
  void operator()() {
    if (std::this_thread::get_id() != owner_ || Clock::now() < due_) return;
    due_ = Clock::now() + kInterval;
    pybind11::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals()) throw pybind11::error_already_set();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{100};
  std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point due_ = Clock::now() + kInterval;
};

}  // namespace glassrnn
