// PyTorch's GRU, whose reset gate scales the recurrent product, and Cho's, whose reset gate scales
// the state before a second product.
#pragma once
#include "cells/step.h"

namespace glassrnn::GLASSRNN_ISA {

template <bool ResetBefore>
struct Gru {
  // kReset is r * h for Cho's cell, and for PyTorch's the product that r scales.
  enum Slot { kPreviousOutput, kReset, kResetGate, kUpdateGate, kCandidate, kSlots };
  static constexpr CellShape kShape = ResetBefore ? CellShape{3, 2, {2, 1}, kSlots, false, false}
                                                  : CellShape{3, 1, {3, 0}, kSlots, false, true};

  template <int Stage, bool Rough>
  static GLASSRNN_INLINE void forward(const ForwardStep& step) {
    if constexpr (Stage == 0) step.activate<sigmoid<Rough>>(0, 2);
    for_each_vector(step.hidden, [&](auto at) GLASSRNN_LAMBDA {
      const Floats r = step.gate(at, 0);
      if constexpr (ResetBefore && Stage == 0) {
        store(step.memory + at.offset, r * at(step.state));
      } else {
        const Floats z = step.gate(at, 1), recurrent = at(step.recurrent + 2 * step.hidden);
        const Floats projected = at(step.projected + 2 * step.hidden);
        const Floats n = tanh<Rough>(ResetBefore ? recurrent + projected
                                                 : multiply_add(r, recurrent, projected));
        step.record(at, kReset, ResetBefore ? at(step.memory) : recurrent);
        step.record(at, kResetGate, r);
        step.record(at, kUpdateGate, z);
        step.record(at, kCandidate, n);
        step.emit(at, multiply_add(z, at(step.state) - n, n));
      }
    });
  }

  template <int Stage, class At>
  static GLASSRNN_INLINE void backward(const BackwardStep& step, At at) {
    const Floats r = step.recorded(at, kResetGate), previous = step.recorded(at, kPreviousOutput);
    if constexpr (ResetBefore && Stage == 0) {
      step.put_gate(at, 0, at(step.d_memory) * previous * sigmoid_slope(r));
      at.put(step.d_state, multiply_add(at(step.d_memory), r, at(step.d_state)));
      at.put(step.d_memory, Floats{});
    } else {
      const Floats z = step.recorded(at, kUpdateGate), n = step.recorded(at, kCandidate);
      const Floats dh = step.d_hidden(at);
      const Floats dn = dh * (1.0f - z) * tanh_slope(n);
      const Floats dz = dh * (previous - n) * sigmoid_slope(z);
      step.put_gate(at, 1, dz);
      step.put_gate(at, 2, dn);
      at.put(step.d_state, dh * z);
      if constexpr (!ResetBefore) {
        const Floats dr = dn * step.recorded(at, kReset) * sigmoid_slope(r);
        step.put_gate(at, 0, dr);
        at.put(step.d_recurrent, dr);
        at.put(step.d_recurrent + step.hidden, dz);
        at.put(step.d_recurrent + 2 * step.hidden, dn * r);
      }
    }
  }
};

}  // namespace glassrnn::GLASSRNN_ISA
