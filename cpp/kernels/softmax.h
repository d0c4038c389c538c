#pragma once
#include "kernels/rows.h"

namespace glassrnn::GLASSRNN_ISA {

inline SoftmaxTotals softmax_loss(Rows logits, const int32_t* targets, Index rows, Index columns,
                                  float scale, float smoothing) {
  SoftmaxTotals totals{};
  for (Index row = 0; row < rows; ++row) {
    float* x = logits[row];
    if (targets[row] < 0) {
      copy_row(x, nullptr, columns);
      continue;
    }
    const float right = x[targets[row]], peak = largest_value(x, columns);

    // The floor keeps subnormal numbers, which some CPUs are slow on, out of the gradients.
    Floats sums{};
    for_each_vector(columns, [&](auto at) GLASSRNN_LAMBDA {
      const Floats weight = exp2<false>(maximum((at(x) - peak) * kLog2E, splat(-50.0f)));
      at.put(x, weight);
      sums += at.fill_rest(weight, 0.0f);
    });
    const float sum = sum_lanes(sums), factor = scale / sum;
    const float spread = scale * smoothing / float(columns);
    for_each_vector(columns, [&](auto at) GLASSRNN_LAMBDA { at.put(x, at(x) * factor - spread); });
    x[targets[row]] -= scale * (1 - smoothing);
    totals.loss += double(__builtin_logf(sum) + (peak - right));
    totals.errors += right < peak;
  }
  return totals;
}

}  // namespace glassrnn::GLASSRNN_ISA
