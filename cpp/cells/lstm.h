#pragma once
#include "cells/step.h"

namespace glassrnn::GLASSRNN_ISA {

struct Lstm {
  enum Slot {
    kPreviousOutput,
    kCell,
    kPreviousCell,
    kCellInput,
    kInputGate,
    kForgetGate,
    kOutputGate,
    kSlots
  };
  static constexpr CellShape kShape{4, 1, {4, 0}, kSlots, true, false};

  template <int Stage, bool Rough>
  static GLASSRNN_INLINE void forward(const ForwardStep& step) {
    step.activate<sigmoid<Rough>>(0, 2);
    step.activate<tanh<Rough>>(2, 1);
    step.activate<sigmoid<Rough>>(3, 1);
    for_each_vector(step.hidden, [&](auto at) GLASSRNN_LAMBDA {
      const Floats i = step.gate(at, 0), f = step.gate(at, 1), g = step.gate(at, 2);
      const Floats o = step.gate(at, 3), previous = at(step.memory);
      const Floats c = multiply_add(f, previous, i * g);
      store(step.memory + at.offset, c);
      step.record(at, kInputGate, i);
      step.record(at, kForgetGate, f);
      step.record(at, kCellInput, g);
      step.record(at, kOutputGate, o);
      step.record(at, kPreviousCell, previous);
      step.record(at, kCell, c);
      step.emit(at, o * tanh<Rough>(c));
    });
  }

  template <int Stage, class At>
  static GLASSRNN_INLINE void backward(const BackwardStep& step, At at) {
    const Floats i = step.recorded(at, kInputGate), f = step.recorded(at, kForgetGate);
    const Floats g = step.recorded(at, kCellInput), o = step.recorded(at, kOutputGate);
    const Floats previous = step.recorded(at, kPreviousCell);
    const Floats squashed = tanh<false>(step.recorded(at, kCell));
    const Floats dh = step.d_hidden(at);
    const Floats dc = multiply_add(dh * o, tanh_slope(squashed), at(step.d_memory));
    step.put_gate(at, 0, dc * g * sigmoid_slope(i));
    step.put_gate(at, 1, dc * previous * sigmoid_slope(f));
    step.put_gate(at, 2, dc * i * tanh_slope(g));
    step.put_gate(at, 3, dh * squashed * sigmoid_slope(o));
    at.put(step.d_memory, dc * f);
    at.put(step.d_state, Floats{});
  }
};

}  // namespace glassrnn::GLASSRNN_ISA
