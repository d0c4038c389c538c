// The one recurrence: it walks a group of sequences through time, for any cell. Sequences are
// sorted longest first, so those still running at a step are a prefix of the group.
#pragma once
#include "cells/elman.h"
#include "cells/gru.h"
#include "cells/lstm.h"
#include "kernels/product.h"
#include "kernels/rows.h"

namespace glassrnn::GLASSRNN_ISA {

template <class Body>
GLASSRNN_INLINE auto with_cell(Cell cell, Body body) {
  switch (cell) {
    case Cell::lstm: return body(Lstm{});
    case Cell::gru: return body(Gru<false>{});
    case Cell::gru_reset_before: return body(Gru<true>{});
    case Cell::tanh: return body(Elman<false>{});
    default: return body(Elman<true>{});
  }
}

inline CellShape cell_shape(Cell cell) {
  return with_cell(cell, [](auto policy) { return decltype(policy)::kShape; });
}

// The group's state, side by side in scratch for as long as the sweep runs.
class Carried {
 public:
  explicit Carried(const Sweep& sweep) : sweep_(sweep), stride_(round_up(sweep.hidden, 16)) {
    for (Index s = 0; s < sweep.count; ++s)
      for (int which = 0; which < 2; ++which)
        copy_row(vectors(which)[s], home(which, s), sweep.hidden);
  }
  ~Carried() {
    for (Index s = 0; s < sweep_.count; ++s)
      for (int which = 0; which < 2; ++which)
        if (home(which, s)) copy_row(home(which, s), vectors(which)[s], sweep_.hidden);
  }
  // 0 is the state and 1 the memory, which are also the operands of stages 0 and 1.
  Rows vectors(int which) const {
    return {sweep_.scratch + which * sweep_.count * stride_, stride_};
  }
  Rows gates(int count) const { return {vectors(2).data, count * stride_}; }

 private:
  float* home(int which, Index s) const {
    return (which ? sweep_.memory : sweep_.state).from(sweep_.sequences[s].state).data;
  }
  const Sweep& sweep_;
  Index stride_;
};

// Call it once a step, with a count that starts at zero.
GLASSRNN_INLINE bool is_interrupted(const Sweep& sweep, Index& unasked) {
  if (++unasked != sweep.patience) return false;
  unasked = 0;
  return sweep.interrupted(sweep.context);
}

GLASSRNN_INLINE Index row_at(const Sweep& sweep, Index s, Index step) {
  const Sequence& sequence = sweep.sequences[s];
  return sequence.start + (sweep.reverse ? sequence.length - 1 - step : step) * sweep.step_rows;
}

GLASSRNN_INLINE Product stage_product(const Sweep& sweep, int stage, Index step, Index running) {
  Product product{sweep.weights[stage], 0, divide_up(sweep.weights[stage]->outputs, kPanel),
                  running};
  product.last_panel_first = step & 1;
  product.scratch = sweep.product_scratch;
  return product;
}

// Has the product fetch a row meanwhile. A step's rows lie far apart, so the CPU cannot guess them.
GLASSRNN_INLINE void want(const Sweep& sweep, Product& product, const float* row, Index length) {
  product.wanted = sweep.wanted_scratch;
  for (Index at = 0; at < length; at += kPanel)
    sweep.wanted_scratch[product.wanted_count++] = reinterpret_cast<const char*>(row + at);
}

template <class Policy, int Stage, bool Rough>
void forward_stage(const ForwardSweep& sweep, const Carried& carried, Index step, Index running) {
  const Index hidden = sweep.hidden, first = Stage * Policy::kShape.stage_gates[0] * hidden;
  const Rows recurrent = carried.gates(Policy::kShape.gates);
  Product product = stage_product(sweep, Stage, step, running);
  product.input = carried.vectors(Stage);
  product.output = recurrent.from(0, first);
  product.bias = sweep.bias + first;
  product.unit_range = !sweep.state.data && sweep.cell != Cell::relu;
  for (Index s = 0; s < running; ++s) {
    const Index row = row_at(sweep, s, step);
    want(sweep, product, sweep.output[row], hidden);
    if (sweep.tape.data) want(sweep, product, sweep.tape[row], Policy::kSlots * hidden);
  }
  if (step > 0 || sweep.state.data)
    multiply(product);
  else  // a zero state leaves only the bias
    for (Index s = 0; s < running; ++s)
      copy_row(product.output[s], product.bias, product.weights->outputs);

  for (Index s = 0; s < running; ++s) {
    const Index row = row_at(sweep, s, step);
    const ForwardStep cell{hidden, sweep.projected[sweep.ids ? sweep.ids[row] : row], recurrent[s],
                           // Row 0 is free by now and in L1, unless a later stage needs its gates.
                           recurrent[Policy::kShape.stages == 1 ? 0 : s], carried.vectors(0)[s],
                           carried.vectors(1)[s], sweep.output[row], sweep.tape.from(row).data};
    Policy::template forward<Stage, Rough>(cell);
  }
}

template <class Policy, bool Rough>
void run_forward(const ForwardSweep& sweep) {
  const Carried carried(sweep);
  Index running = sweep.count, unasked = 0;
  for (Index step = 0; step < sweep.sequences[0].length; ++step) {
    while (sweep.sequences[running - 1].length <= step) --running;
    forward_stage<Policy, 0, Rough>(sweep, carried, step, running);
    if constexpr (Policy::kShape.stages == 2)
      forward_stage<Policy, 1, Rough>(sweep, carried, step, running);
    if (is_interrupted(sweep, unasked)) return;
  }
}

template <class Policy, int Stage>
void backward_stage(const BackwardSweep& sweep, const Carried& carried, Index step, Index running) {
  const Index hidden = sweep.hidden;
  for (Index s = 0; s < running; ++s) {
    const Index row = sweep.row_scratch[s] = row_at(sweep, s, step);
    const BackwardStep cell{hidden,
                            sweep.tape[row],
                            sweep.d_output[row],
                            carried.vectors(0)[s],
                            carried.vectors(1)[s],
                            sweep.d_projected[row],
                            sweep.d_recurrent[row]};
    for_each_vector(hidden,
                    [&](auto at) GLASSRNN_LAMBDA { Policy::template backward<Stage>(cell, at); });
  }

  Product product = stage_product(sweep, Stage, step, running);
  product.input = sweep.d_recurrent.from(0, Stage * Policy::kShape.stage_gates[0] * hidden);
  product.input_rows = sweep.row_scratch;
  product.output = carried.vectors(Stage);
  product.accumulate = true;
  for (Index s = 0; s < running && step > 0; ++s) {
    const Index row = row_at(sweep, s, step - 1);
    want(sweep, product, sweep.tape[row] + hidden, (Policy::kSlots - 1) * hidden);
    want(sweep, product, sweep.d_output[row], hidden);
    want(sweep, product, sweep.d_projected[row], Policy::kShape.gates * hidden);
  }
  multiply(product);
}

template <class Policy>
void run_backward(const BackwardSweep& sweep) {
  const Carried carried(sweep);
  Index running = 0, unasked = 0;
  for (Index step = sweep.sequences[0].length - 1; step >= 0; --step) {
    while (running < sweep.count && sweep.sequences[running].length > step) ++running;
    if constexpr (Policy::kShape.stages == 2)
      backward_stage<Policy, 1>(sweep, carried, step, running);
    backward_stage<Policy, 0>(sweep, carried, step, running);
    if (is_interrupted(sweep, unasked)) return;
  }
}

inline void sweep_forward(const ForwardSweep& sweep) {
  with_cell(sweep.cell, [&](auto policy) {
    if (sweep.weights[0]->precision != Precision::float32)
      run_forward<decltype(policy), true>(sweep);
    else
      run_forward<decltype(policy), false>(sweep);
  });
}

inline void sweep_backward(const BackwardSweep& sweep) {
  with_cell(sweep.cell, [&](auto policy) { run_backward<decltype(policy)>(sweep); });
}

}  // namespace glassrnn::GLASSRNN_ISA
