// The vector type of the instruction set being compiled, and what follows from its primitives.
// Kernel sources use no std:: templates: the linker could keep their AVX copy for everyone.
#pragma once
#include "kernels/api.h"

#if defined(GLASSRNN_GENERIC)
#include "simd/generic.h"
#elif defined(__AVX512F__)
#include "simd/avx512.h"
#elif defined(__AVX2__)
#include "simd/avx2.h"
#else
#include "simd/neon.h"
#endif

#define GLASSRNN_LAMBDA __attribute__((always_inline))
#ifdef GLASSRNN_SANITIZE
#define GLASSRNN_UNROLL  // the same accesses, compiled in half the time
#else
#define GLASSRNN_UNROLL _Pragma("GCC unroll 16")
#endif

namespace glassrnn::GLASSRNN_ISA {

GLASSRNN_INLINE Floats splat(float x) { return x - Floats{}; }

template <class T>
GLASSRNN_INLINE T minimum(T a, T b) {
  return b < a ? b : a;
}
template <class T>
GLASSRNN_INLINE T maximum(T a, T b) {
  return b > a ? b : a;
}
GLASSRNN_INLINE Floats absolute(Floats x) { return Floats(Ints(x) & 0x7fffffff); }

template <class Vector = Floats>
GLASSRNN_INLINE Vector load(const void* from) {
  Vector x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}
template <class Vector>
GLASSRNN_INLINE void store(void* to, Vector x) {
  __builtin_memcpy(to, &x, sizeof x);
}

GLASSRNN_INLINE void prefetch_row(const float* row, Index length) {
  for (Index at = 0; at < length; at += 16) __builtin_prefetch(row + at);
}

GLASSRNN_INLINE Ints lane_numbers() {
  constexpr int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load<Ints>(numbers);
}

#ifndef GLASSRNN_MASKED_MEMORY
GLASSRNN_INLINE Floats load_first(const float* from, int count) {
  Floats x{};
  for (int lane = 0; lane < kLanes; ++lane) x[lane] = lane < count ? from[lane] : 0.0f;
  return x;
}
GLASSRNN_INLINE void store_first(float* to, Floats x, int count) {
  for (int lane = 0; lane < count; ++lane) to[lane] = x[lane];
}
#endif

// Adding this leaves the nearest integer in the low bits of the mantissa.
constexpr float kRounder = 12582912.0f;

#ifndef GLASSRNN_NATIVE_POWERS
GLASSRNN_INLINE Floats clamp_power(Floats x) {
  return minimum(maximum(x, splat(-125.0f)), splat(125.0f));
}
GLASSRNN_INLINE Floats rounded_floor(Floats x) { return (clamp_power(x) - 0.5f) + kRounder; }

// x = whole + fraction(x), with the fraction in [0, 1]; times_whole_power gives y * 2^whole.
GLASSRNN_INLINE Floats fraction(Floats x) { return clamp_power(x) - (rounded_floor(x) - kRounder); }
GLASSRNN_INLINE Floats times_whole_power(Floats y, Floats x) {
  return y * Floats(((Ints(rounded_floor(x)) + 127) & 0xff) << 23);
}
#endif

// Folds the lanes pairwise, so the latency is logarithmic.
template <class Vector, class Combine>
GLASSRNN_INLINE auto reduce(Vector x, Combine combine) {
  if constexpr (sizeof(Vector) == 16) {
    return combine(combine(x[0], x[2]), combine(x[1], x[3]));
  } else {
    using Lane = decltype(+x[0]);
    typedef Lane Half __attribute__((vector_size(sizeof(Vector) / 2)));
    Half halves[2];
    __builtin_memcpy(halves, &x, sizeof x);
    return reduce(combine(halves[0], halves[1]), combine);
  }
}
GLASSRNN_INLINE float sum_lanes(Floats x) {
  return reduce(x, [](auto a, auto b) GLASSRNN_LAMBDA { return a + b; });
}
template <class Vector>
GLASSRNN_INLINE auto max_lane(Vector x) {
  return reduce(x, [](auto a, auto b) GLASSRNN_LAMBDA { return maximum(a, b); });
}

// One vector's worth of a row. The partial kind reads zeros past the end and writes nothing there.
template <bool Partial>
struct Lanes {
  Index offset;
  int count;

  GLASSRNN_INLINE Floats operator()(const float* row) const {
    return Partial ? load_first(row + offset, count) : load(row + offset);
  }
  GLASSRNN_INLINE void put(float* row, Floats x) const {
    Partial ? store_first(row + offset, x, count) : store(row + offset, x);
  }
  GLASSRNN_INLINE Floats fill_rest(Floats x, float filler) const {
    return Partial ? (lane_numbers() < count ? x : splat(filler)) : x;
  }
};

template <class Body>
GLASSRNN_INLINE void for_each_vector(Index length, Body body) {
  Index offset = 0;
  for (; offset + kLanes <= length; offset += kLanes) body(Lanes<false>{offset, kLanes});
  if (offset < length) body(Lanes<true>{offset, int(length - offset)});
}

}  // namespace glassrnn::GLASSRNN_ISA
