// Additive attention (Bahdanau et al. 2015). Going backward, tanh is cheaper to redo than to keep.
#pragma once
#include "kernels/distribution.h"
#include "kernels/rows.h"

namespace glassrnn::GLASSRNN_ISA {

template <class At>
GLASSRNN_INLINE Floats match(const AttentionStep& step, const float* key, At at) {
  const Floats sum = at(step.query) + at(key);
  return step.rough ? tanh<true>(sum) : tanh<false>(sum);
}

inline void attention_forward(const AttentionForward& given) {
  const AttentionForward step = given;
  for (Index j = 0; j < step.length; ++j) {
    Floats score{};
    for_each_vector(step.key_width, [&](auto at) GLASSRNN_LAMBDA {
      score = multiply_add(match(step, step.keys[j], at), at(step.scorer), score);
    });
    step.weights[j] = sum_lanes(score);
  }
  softmax(step.weights, 1, step.weights, step.length);
  for (Index j = 0; j < step.length; ++j) {
    const Floats weight = splat(step.weights[j]);
    for_each_vector(step.value_width, [&](auto at) GLASSRNN_LAMBDA {
      at.put(step.mix, multiply_add(weight, at(step.values[j]), at(step.mix)));
    });
  }
}

inline void attention_backward(const AttentionBackward& given) {
  const AttentionBackward step = given;
  float* const d_weights = step.scratch;
  for (Index j = 0; j < step.length; ++j)
    d_weights[j] = dot(step.d_mix, step.values[j], step.value_width);
  const float mean = dot(d_weights, step.weights, step.length);
  copy_row(step.d_query, nullptr, step.key_width);
  for (Index j = 0; j < step.length; ++j) {
    const Floats d_score = splat(step.weights[j] * (d_weights[j] - mean));
    for_each_vector(step.key_width, [&](auto at) GLASSRNN_LAMBDA {
      const Floats matched = match(step, step.keys[j], at);
      const Floats d_sum = d_score * at(step.scorer) * tanh_slope(matched);
      at.put(step.d_scorer, multiply_add(d_score, matched, at(step.d_scorer)));
      at.put(step.d_query, at(step.d_query) + d_sum);
      at.put(step.d_keys[j], at(step.d_keys[j]) + d_sum);
    });
  }
}

}  // namespace glassrnn::GLASSRNN_ISA
