#pragma once
#include "cells/step.h"

namespace glassrnn::GLASSRNN_ISA {

template <bool Relu>
struct Elman {
  enum Slot { kPreviousOutput, kOutput, kSlots };
  static constexpr CellShape kShape{1, 1, {1, 0}, kSlots, false, false};

  template <int Stage, bool Rough>
  static GLASSRNN_INLINE void forward(const ForwardStep& step) {
    for_each_vector(step.hidden, [&](auto at) GLASSRNN_LAMBDA {
      const Floats sum = at(step.projected) + at(step.recurrent);
      const Floats h = Relu ? maximum(sum, Floats{}) : tanh<Rough>(sum);
      step.record(at, kOutput, h);
      step.emit(at, h);
    });
  }

  template <int Stage, class At>
  static GLASSRNN_INLINE void backward(const BackwardStep& step, At at) {
    const Floats h = step.recorded(at, kOutput), dh = step.d_hidden(at);
    step.put_gate(at, 0, Relu ? (h > 0.0f ? dh : Floats{}) : dh * tanh_slope(h));
    at.put(step.d_state, Floats{});
  }
};

}  // namespace glassrnn::GLASSRNN_ISA
