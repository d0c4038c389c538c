// Stopping long work, as Ctrl-C asks. Long loops call check_interrupt; whoever started the work
// decides, through an Interrupter, whether that throws.
#pragma once
#include <algorithm>

#include "kernels/api.h"

namespace glassrnn {

// Answers check_interrupt on the thread that made it, for as long as it lives.
class Interrupter {
 public:
  Interrupter();
  Interrupter(const Interrupter&) = delete;
  virtual void check() = 0;  // throws to stop the work

 protected:
  ~Interrupter();

 private:
  Interrupter* const outer_;
};

// Costs about as much as reading the clock.
void check_interrupt();

// For loops whose turns take nanoseconds: checks if [begin, end) holds a 65,536th turn.
inline void check_interrupt_within(Index begin, Index end) {
  if (begin >> 16 != end >> 16) [[unlikely]]
    check_interrupt();
}
inline void check_interrupt_at(Index turn) { check_interrupt_within(turn, turn + 1); }

// How many of a job's `count` like parts fit between two checks. The costs are those of the
// fastest kernels, so this leaves room for ones that are fifty times slower.
inline Index parts_between_checks(Index count, double nanoseconds) {
  constexpr double kStretch = 5e6;
  return nanoseconds <= kStretch ? count : Index(double(count) * kStretch / nanoseconds) + 1;
}

// Runs task(begin, end) over [0, count) in order, with checks in between. Every `begin` is a
// multiple of `unit`.
template <class Task>
void in_stretches(Index count, Index unit, double nanoseconds, Task&& task) {
  const Index length = round_up(parts_between_checks(count, nanoseconds), unit);
  for (Index begin = 0; begin < count; begin += length) {
    if (begin) check_interrupt();
    task(begin, std::min(begin + length, count));
  }
}

}  // namespace glassrnn
