// AVX-512 F, BW, DQ and VL, and optionally VNNI and BF16.
#pragma once
#include <immintrin.h>

#define GLASSRNN_MASKED_MEMORY
#define GLASSRNN_NATIVE_POWERS

namespace glassrnn::GLASSRNN_ISA {

constexpr int kLanes = 16;
constexpr int kTileRows = 6;
constexpr int kTileVectors = 4;
constexpr int kByteOffset = 128;  // x86 multiplies unsigned inputs by signed weights
using Floats = float __attribute__((vector_size(64)));
using Ints = int32_t __attribute__((vector_size(64)));

GLASSRNN_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm512_fmadd_ps(a, b, c);
}
GLASSRNN_INLINE Floats rough_reciprocal(Floats x) { return _mm512_rcp14_ps(x); }
GLASSRNN_INLINE Floats square_root(Floats x) { return _mm512_sqrt_ps(x); }

GLASSRNN_INLINE Floats fraction(Floats x) {
  return _mm512_reduce_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}
GLASSRNN_INLINE Floats times_whole_power(Floats y, Floats x) { return _mm512_scalef_ps(y, x); }

GLASSRNN_INLINE Floats load_first(const float* from, int count) {
  return _mm512_maskz_loadu_ps(__mmask16((1u << count) - 1), from);
}
GLASSRNN_INLINE void store_first(float* to, Floats x, int count) {
  _mm512_mask_storeu_ps(to, __mmask16((1u << count) - 1), x);
}

GLASSRNN_INLINE void store_bytes(void* to, Ints x) {
  _mm_storeu_si128(static_cast<__m128i*>(to), _mm512_cvtepi32_epi8(__m512i(x)));
}

GLASSRNN_INLINE Ints dot_bytes(Ints sums, Ints inputs, Ints weights) {
#ifdef __AVX512VNNI__
  return Ints(_mm512_dpbusd_epi32(__m512i(sums), __m512i(inputs), __m512i(weights)));
#else
  // maddubs clamps each pair at 16 bits; quantize_weights keeps pairs below that.
  const __m512i pairs = _mm512_maddubs_epi16(__m512i(inputs), __m512i(weights));
  return sums + Ints(_mm512_madd_epi16(pairs, _mm512_set1_epi16(1)));
#endif
}

#ifdef __AVX512BF16__
#define GLASSRNN_BFLOAT16

GLASSRNN_INLINE void store_halves(void* to, Floats x) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), __m256i(_mm512_cvtneps_pbh(x)));
}

// Each lane holds `low` and `high` as two bfloat16 values.
GLASSRNN_INLINE Ints pair_halves(Floats low, Floats high) {
  const Ints order =
      Ints{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * 0x10001 + 0x100000;
  return Ints(_mm512_permutexvar_epi16(__m512i(order), __m512i(_mm512_cvtne2ps_pbh(high, low))));
}

GLASSRNN_INLINE Floats dot_halves(Floats sums, Ints inputs, Ints weights) {
  return _mm512_dpbf16_ps(sums, __m512bh(inputs), __m512bh(weights));
}
#endif

}  // namespace glassrnn::GLASSRNN_ISA
