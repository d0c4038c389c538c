// Any CPU: 128-bit compiler vectors, no intrinsics.
#pragma once

namespace glassrnn::GLASSRNN_ISA {

constexpr int kLanes = 4;
constexpr int kTileRows = 6;
constexpr int kTileVectors = 2;
constexpr int kByteOffset = 0;
using Floats = float __attribute__((vector_size(16)));
using Ints = int32_t __attribute__((vector_size(16)));

GLASSRNN_INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }
GLASSRNN_INLINE Floats rough_reciprocal(Floats x) { return 1.0f / x; }

GLASSRNN_INLINE Floats square_root(Floats x) {
  for (int lane = 0; lane < kLanes; ++lane) x[lane] = __builtin_sqrtf(x[lane]);
  return x;
}

GLASSRNN_INLINE void store_bytes(void* to, Ints x) {
  for (int lane = 0; lane < kLanes; ++lane) static_cast<uint8_t*>(to)[lane] = uint8_t(x[lane]);
}

// Two products of bytes within [-127, 127] fit 16 bits, where every CPU has a vector multiply.
GLASSRNN_INLINE Ints dot_bytes(Ints sums, Ints inputs, Ints weights) {
  using Shorts = int16_t __attribute__((vector_size(16)));
  const Shorts a = Shorts(inputs), b = Shorts(weights);
  const Ints pairs = Ints((a >> 8) * (b >> 8) + ((a << 8) >> 8) * ((b << 8) >> 8));
  return sums + (pairs >> 16) + ((pairs << 16) >> 16);
}

}  // namespace glassrnn::GLASSRNN_ISA
