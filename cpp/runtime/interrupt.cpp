#include "runtime/interrupt.h"

#include <utility>

namespace glassrnn {
namespace {

thread_local Interrupter* innermost = nullptr;

}  // namespace

Interrupter::Interrupter() : outer_(std::exchange(innermost, this)) {}

Interrupter::~Interrupter() { innermost = outer_; }

void check_interrupt() {
  if (innermost) innermost->check();
}

}  // namespace glassrnn
