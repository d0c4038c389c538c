#pragma once
#include "simd/vector.h"

namespace glassrnn::GLASSRNN_ISA {

constexpr float kLog2E = 1.44269504f;

// Minimax fits of 2^f on [0, 1], exact at both ends: relative error 1e-7, or 3e-3 if rough.
template <bool Rough>
GLASSRNN_INLINE Floats exp2(Floats x) {
  const Floats f = fraction(x);
  Floats y;
  if constexpr (Rough) {
    y = multiply_add(f, splat(0.33976603f), splat(0.66023397f));
  } else {
    y = multiply_add(f, splat(0.0018793186f), splat(0.0089909951f));
    y = multiply_add(f, y, splat(0.055818676f));
    y = multiply_add(f, y, splat(0.24015927f));
    y = multiply_add(f, y, splat(0.69315174f));
  }
  return times_whole_power(multiply_add(f, y, splat(1.0f)), x);
}

template <bool Rough>
GLASSRNN_INLINE Floats one_over_one_plus_exp2(Floats x) {
  const Floats denominator = exp2<Rough>(x) + 1.0f;
  return Rough ? rough_reciprocal(denominator) : 1.0f / denominator;
}

template <bool Rough>
GLASSRNN_INLINE Floats sigmoid(Floats x) {
  return one_over_one_plus_exp2<Rough>(x * -kLog2E);
}

template <bool Rough>
GLASSRNN_INLINE Floats tanh(Floats x) {
  return multiply_add(one_over_one_plus_exp2<Rough>(x * (-2 * kLog2E)), splat(2.0f), splat(-1.0f));
}

// Derivatives, from the function's value.
GLASSRNN_INLINE Floats sigmoid_slope(Floats y) { return y * (1.0f - y); }
GLASSRNN_INLINE Floats tanh_slope(Floats y) { return multiply_add(-y, y, splat(1.0f)); }

}  // namespace glassrnn::GLASSRNN_ISA
