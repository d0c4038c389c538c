// Logits as a distribution: normalising them and drawing from them.
#pragma once
#include "kernels/rows.h"

namespace glassrnn::GLASSRNN_ISA {

// exp(scale * (x - peak)) over a row. What is under 2^-40 of the peak counts as exactly zero.
struct Exponentials {
  const float* logits;
  float scale, peak, sum;

  GLASSRNN_INLINE Exponentials(const float* row, Index count, float factor)
      : logits(row), scale(factor * kLog2E) {
    peak = largest_value(row, count);
    Floats sums{};
    for_each_vector(count, [&](auto at) GLASSRNN_LAMBDA { sums += (*this)(at); });
    sum = sum_lanes(sums);
  }

  template <class At>
  GLASSRNN_INLINE Floats operator()(At at) const {
    const Floats power = (at(logits) - peak) * scale;
    return at.fill_rest(power < -40.0f ? Floats{} : exp2<false>(power), 0.0f);
  }
};

// to = softmax(scale * logits), for a scale of zero or more.
inline void softmax(const float* logits, float scale, float* to, Index count) {
  const Exponentials weights(logits, count, scale);
  const float factor = 1 / weights.sum;
  for_each_vector(count, [&](auto at) GLASSRNN_LAMBDA { at.put(to, weights(at) * factor); });
}

inline void log_softmax(float* logits, Index count) {
  const Exponentials weights(logits, count, 1);
  const float log_sum = __builtin_logf(weights.sum);
  for_each_vector(
      count, [&](auto at) GLASSRNN_LAMBDA { at.put(logits, at(logits) - weights.peak - log_sum); });
}

inline float log_sum_exp(const float* logits, Index count) {
  const Exponentials weights(logits, count, 1);
  return weights.peak + __builtin_logf(weights.sum);
}

inline Index first_above(const float* values, Index count, float floor) {
  constexpr int kVectors = 8;
  Index at = 0;
  for (; at + kVectors * kLanes <= count; at += kVectors * kLanes) {
    Floats largest = load(values + at);
    GLASSRNN_UNROLL for (int v = 1; v < kVectors; ++v) {
      largest = maximum(largest, load(values + at + v * kLanes));
    }
    if (max_lane(largest) > floor) break;
  }
  while (at + kLanes <= count && !(max_lane(load(values + at)) > floor)) at += kLanes;
  while (at < count && !(values[at] > floor)) ++at;
  return at;
}

inline Index draw(const float* logits, Index count, float scale, double uniform) {
  const Exponentials weights(logits, count, scale);
  double left = uniform * weights.sum;
  Index drawn = 0;
  // If rounding leaves something over at the end, the last possible index stays drawn.
  for (Index offset = 0; offset < count && left >= 0; offset += kLanes) {
    const Floats own = weights(Lanes<true>{offset, int(minimum<Index>(kLanes, count - offset))});
    const float sum = sum_lanes(own);
    if (sum == 0) continue;
    drawn = offset;
    left -= sum;
  }
  const Floats own = weights(Lanes<true>{drawn, int(minimum<Index>(kLanes, count - drawn))});
  int chosen = 0;
  for (int lane = kLanes - 1; lane >= 0; --lane) {
    if (own[lane] == 0) continue;
    chosen = lane;
    if ((left += own[lane]) >= 0) break;
  }
  return drawn + chosen;
}

}  // namespace glassrnn::GLASSRNN_ISA
