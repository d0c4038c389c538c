// What a cell sees of one sequence at one step. Gates and tape slots are `hidden` floats apart.
#pragma once
#include "kernels/activations.h"

namespace glassrnn::GLASSRNN_ISA {

struct ForwardStep {
  Index hidden;
  const float* projected;  // the input's share of each gate
  const float* recurrent;  // the state's share, for the stages so far
  float* gates;            // where activate writes
  float* state;            // h, the operand of stage 0
  float* memory;           // the LSTM's cell, or the operand of stage 1
  float* output;
  float* tape;  // null unless recording

  // A pass of its own: the CPU overlaps many short chains far better than a few long ones.
  template <Floats (*Activation)(Floats)>
  GLASSRNN_INLINE void activate(int first, int count) const {
    const float* from_input = projected + first * hidden;
    const float* from_state = recurrent + first * hidden;
    float* activated = gates + first * hidden;
    for_each_vector(count * hidden, [&](auto at) GLASSRNN_LAMBDA {
      at.put(activated, Activation(at(from_input) + at(from_state)));
    });
  }
  template <class At>
  GLASSRNN_INLINE Floats gate(At at, int index) const {
    return at(gates + index * hidden);
  }
  template <class At>
  GLASSRNN_INLINE void record(At at, int slot, Floats x) const {
    if (tape) at.put(tape + slot * hidden, x);
  }
  // state and memory are padded to whole vectors, which lets stores forward to the next load.
  template <class At>
  GLASSRNN_INLINE void emit(At at, Floats h) const {
    record(at, 0, at(state));
    store(state + at.offset, h);
    at.put(output, h);
  }
};

// A cell leaves in d_state and d_memory only the gradient that bypasses the recurrent products;
// the driver adds the rest.
struct BackwardStep {
  Index hidden;
  const float* tape;
  const float* d_output;
  float* d_state;
  float* d_memory;
  float* d_projected;
  float* d_recurrent;

  template <class At>
  GLASSRNN_INLINE Floats recorded(At at, int slot) const {
    return at(tape + slot * hidden);
  }
  template <class At>
  GLASSRNN_INLINE Floats d_hidden(At at) const {
    return at(d_output) + at(d_state);
  }
  template <class At>
  GLASSRNN_INLINE void put_gate(At at, int index, Floats d) const {
    at.put(d_projected + index * hidden, d);
  }
};

}  // namespace glassrnn::GLASSRNN_ISA
