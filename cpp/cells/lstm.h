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

  // Two passes: the chain through both tanh calls is too long for the CPU to overlap with others.
  static constexpr int kPasses = 2;

  template <int Stage, int Pass, bool Rough, class At>
  static GLASSRNN_INLINE void forward(const ForwardStep& step, At at) {
    if constexpr (Pass == 0) {
      const Floats i = sigmoid<Rough>(step.gate(at, 0)), f = sigmoid<Rough>(step.gate(at, 1));
      const Floats g = tanh<Rough>(step.gate(at, 2)), previous = at(step.memory);
      store(step.memory + at.offset, multiply_add(f, previous, i * g));
      step.record(at, kInputGate, i);
      step.record(at, kForgetGate, f);
      step.record(at, kCellInput, g);
      step.record(at, kPreviousCell, previous);
    } else {
      const Floats o = sigmoid<Rough>(step.gate(at, 3));
      step.record(at, kOutputGate, o);
      step.record(at, kCell, at(step.memory));
      step.emit(at, o * tanh<Rough>(at(step.memory)));
    }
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
