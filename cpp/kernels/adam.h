#pragma once
#include "kernels/rows.h"

namespace glassrnn::GLASSRNN_ISA {

inline double sum_squares(const float* values, Index count) { return dot(values, values, count); }

inline void adam(const AdamStep& settings, float* value, float* gradient, float* mean,
                 float* variance, Index count) {
  const AdamStep step = settings;
  for_each_vector(count, [&](auto at) GLASSRNN_LAMBDA {
    const Floats g = at(gradient) * step.gradient_scale;
    const Floats m = flush_tiny(multiply_add(at(mean) - g, splat(step.beta1), g));
    const Floats v = flush_tiny(multiply_add(at(variance) - g * g, splat(step.beta2), g * g));
    at.put(mean, m);
    at.put(variance, v);
    at.put(value, at(value) * step.keep - m * step.step_size / (square_root(v) + step.epsilon));
    at.put(gradient, Floats{});
  });
}

}  // namespace glassrnn::GLASSRNN_ISA
