// A grConv node (Cho et al. 2014) merges its two children, or copies the left or the right one.
#pragma once
#include "kernels/distribution.h"
#include "kernels/rows.h"

namespace glassrnn::GLASSRNN_ISA {

inline void merge_forward(const MergeStep& given) {
  const MergeStep node = given;
  float* const gates = node.product + node.hidden;
  softmax(gates, 1, gates, kMergeGates);
  const Floats both = splat(gates[kMergeBoth]), left = splat(gates[kTakeLeft]);
  const Floats right = splat(gates[kTakeRight]);
  for_each_vector(node.hidden, [&](auto at) GLASSRNN_LAMBDA {
    Floats value = both * maximum(at(node.product), Floats{});
    value = multiply_add(left, at(node.children), value);
    value = flush_tiny(multiply_add(right, at(node.children + node.hidden), value));
    for (float* copy : node.copies)
      if (copy) at.put(copy, value);
  });
}

inline void merge_backward(const MergeBackward& given) {
  const MergeBackward node = given;
  const float* const gates = node.product + node.hidden;
  const Floats both = splat(gates[kMergeBoth]), left = splat(gates[kTakeLeft]);
  const Floats right = splat(gates[kTakeRight]);
  Floats sums[kMergeGates] = {};
  for_each_vector(node.hidden, [&](auto at) GLASSRNN_LAMBDA {
    Floats d_value{};
    for (const float* copy : node.copies)
      if (copy) d_value += at(copy);
    d_value = flush_tiny(d_value);
    const Floats candidate = maximum(at(node.product), Floats{});
    sums[kMergeBoth] = multiply_add(d_value, candidate, sums[kMergeBoth]);
    sums[kTakeLeft] = multiply_add(d_value, at(node.children), sums[kTakeLeft]);
    sums[kTakeRight] = multiply_add(d_value, at(node.children + node.hidden), sums[kTakeRight]);
    at.put(node.d_product, candidate > 0.0f ? both * d_value : Floats{});
    at.put(node.d_children, left * d_value);
    at.put(node.d_children + node.hidden, right * d_value);
  });
  float d_gates[kMergeGates], mean = 0;
  for (int gate = 0; gate < kMergeGates; ++gate)
    mean += gates[gate] * (d_gates[gate] = sum_lanes(sums[gate]));
  for (int gate = 0; gate < kMergeGates; ++gate)
    node.d_product[node.hidden + gate] = gates[gate] * (d_gates[gate] - mean);
}

}  // namespace glassrnn::GLASSRNN_ISA
