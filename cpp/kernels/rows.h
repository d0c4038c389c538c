// Element-wise work on whole matrices.
#pragma once
#include "kernels/activations.h"

namespace glassrnn::GLASSRNN_ISA {

inline void copy_row(float* to, const float* from, Index length) {
  for_each_vector(length, [&](auto at) GLASSRNN_LAMBDA { at.put(to, from ? at(from) : Floats{}); });
}

// Two sums, so that neither waits for its own previous term.
inline float dot(const float* a, const float* b, Index length) {
  Floats sums{}, others{};
  for_each_vector(length, [&](auto at) GLASSRNN_LAMBDA {
    const Floats next = multiply_add(at(a), at(b), sums);
    sums = others;
    others = next;
  });
  return sum_lanes(sums + others);
}

// Of at least one value. Four running maxima, for the same reason.
GLASSRNN_INLINE float largest_value(const float* row, Index length) {
  Floats a = splat(row[0]), b = a, c = a, d = a;
  Index done = 0;
  for (; done + 4 * kLanes <= length; done += 4 * kLanes) {
    a = maximum(a, load(row + done));
    b = maximum(b, load(row + done + kLanes));
    c = maximum(c, load(row + done + 2 * kLanes));
    d = maximum(d, load(row + done + 3 * kLanes));
  }
  for_each_vector(length - done, [&](auto at) GLASSRNN_LAMBDA {
    a = maximum(a, at.fill_rest(at(row + done), row[0]));
  });
  return max_lane(maximum(maximum(a, b), maximum(c, d)));
}

// What decays step by step ends as subnormal numbers, which some CPUs are slow on.
GLASSRNN_INLINE Floats flush_tiny(Floats x) { return absolute(x) < 1e-30f ? Floats{} : x; }

inline void apply_tanh(Rows values, Index rows, Index columns, bool rough) {
  for (Index row = 0; row < rows; ++row) {
    float* x = values[row];
    for_each_vector(columns, [&](auto at) GLASSRNN_LAMBDA {
      at.put(x, rough ? tanh<true>(at(x)) : tanh<false>(at(x)));
    });
  }
}

inline void tanh_backward(ConstRows output, ConstRows d_output, Rows d_input, Index rows,
                          Index columns) {
  for (Index row = 0; row < rows; ++row)
    for_each_vector(columns, [&](auto at) GLASSRNN_LAMBDA {
      at.put(d_input[row], at(d_output[row]) * tanh_slope(at(output[row])));
    });
}

inline void add_rows(Rows to, const int32_t* to_ids, ConstRows from, const int32_t* from_ids,
                     Index rows, Index columns) {
  for (Index row = 0; row < rows; ++row) {
    float* sum = to[to_ids ? to_ids[row] : row];
    const float* term = from[from_ids ? from_ids[row] : row];
    if (!from_ids && row + 2 < rows) prefetch_row(from[row + 2], columns);
    for_each_vector(columns, [&](auto at) GLASSRNN_LAMBDA { at.put(sum, at(sum) + at(term)); });
  }
}

}  // namespace glassrnn::GLASSRNN_ISA
