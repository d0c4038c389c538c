#pragma once
#include <pybind11/pybind11.h>

#include <chrono>
#include <exception>
#include <thread>

#include "runtime/interrupt.h"

namespace glassrnn {

// Runs Python's signal handlers, for long loops that hold the GIL.
inline void check_signals() {
  if (PyErr_CheckSignals()) throw pybind11::error_already_set();
}

// Releases the GIL for as long as it lives, and meanwhile lets Ctrl-C through check_interrupt.
class WithoutGil final : Interrupter {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  ~WithoutGil() { take_back(state_); }

 private:
  using Clock = std::chrono::steady_clock;

  // Only ten times a second, since the GIL may be long in coming.
  void check() override {
    const Clock::time_point now = Clock::now();
    if (checked_ == Clock::time_point()) checked_ = now;
    if (now - checked_ < std::chrono::milliseconds(100)) return;
    checked_ = Clock::time_point::max();  // a handler, which holds the GIL, may call us again
    take_back(state_);
    std::exception_ptr error;
    if (PyErr_CheckSignals()) error = std::make_exception_ptr(pybind11::error_already_set());
    PyEval_SaveThread();
    checked_ = Clock::now();
    if (error) std::rethrow_exception(error);
  }

  // Before 3.14, an exiting Python ends a daemon thread that asks for the GIL by unwinding its
  // stack, which C++ frames answer by aborting the process. Such a thread waits here instead.
  [[gnu::noinline]] static void take_back(PyThreadState* state) {
    struct Guard {
      bool unwinding = true;
      ~Guard() {
        while (unwinding) std::this_thread::sleep_for(std::chrono::hours(1));
      }
    } guard;
    PyEval_RestoreThread(state);
    guard.unwinding = false;
  }

  PyThreadState* const state_;
  Clock::time_point checked_;
};

}  // namespace glassrnn
