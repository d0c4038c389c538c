// 64-bit Arm, with or without the dot-product extension.
#pragma once
#include <arm_neon.h>

namespace glassrnn::GLASSRNN_ISA {

constexpr int kLanes = 4;
constexpr int kTileRows = 6;
constexpr int kTileVectors = 4;
constexpr int kByteOffset = 0;
using Floats = float __attribute__((vector_size(16)));
using Ints = int32_t __attribute__((vector_size(16)));

GLASSRNN_INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
GLASSRNN_INLINE Floats square_root(Floats x) { return vsqrtq_f32(x); }

// The bare estimate has 8 bits; one Newton step doubles them.
GLASSRNN_INLINE Floats rough_reciprocal(Floats x) {
  const float32x4_t estimate = vrecpeq_f32(x);
  return vmulq_f32(estimate, vrecpsq_f32(x, estimate));
}

GLASSRNN_INLINE void store_bytes(void* to, Ints x) {
  const int16x4_t shorts = vmovn_s32(x);
  const int8x8_t bytes = vmovn_s16(vcombine_s16(shorts, shorts));
  __builtin_memcpy(to, &bytes, kLanes);
}

GLASSRNN_INLINE Ints dot_bytes(Ints sums, Ints inputs, Ints weights) {
  const int8x16_t a = vreinterpretq_s8_s32(inputs), b = vreinterpretq_s8_s32(weights);
#ifdef __ARM_FEATURE_DOTPROD
  return vdotq_s32(sums, a, b);
#else
  const int16x8_t low = vmull_s8(vget_low_s8(a), vget_low_s8(b));
  return vpadalq_s16(sums, vpaddq_s16(low, vmull_high_s8(a, b)));
#endif
}

}  // namespace glassrnn::GLASSRNN_ISA
