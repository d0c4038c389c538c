// AVX2 with FMA, and optionally AVX-VNNI.
#pragma once
#include <immintrin.h>

#define GLASSRNN_MASKED_MEMORY

namespace glassrnn::GLASSRNN_ISA {

constexpr int kLanes = 8;
constexpr int kTileRows = 6;
constexpr int kTileVectors = 2;
constexpr int kByteOffset = 128;  // x86 multiplies unsigned inputs by signed weights
using Floats = float __attribute__((vector_size(32)));
using Ints = int32_t __attribute__((vector_size(32)));

GLASSRNN_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm256_fmadd_ps(a, b, c);
}
GLASSRNN_INLINE Floats rough_reciprocal(Floats x) { return _mm256_rcp_ps(x); }
GLASSRNN_INLINE Floats square_root(Floats x) { return _mm256_sqrt_ps(x); }

GLASSRNN_INLINE __m256i first_lanes(int count) {
  return __m256i(Ints{0, 1, 2, 3, 4, 5, 6, 7} < count);
}
GLASSRNN_INLINE Floats load_first(const float* from, int count) {
  return _mm256_maskload_ps(from, first_lanes(count));
}
GLASSRNN_INLINE void store_first(float* to, Floats x, int count) {
  _mm256_maskstore_ps(to, first_lanes(count), x);
}

GLASSRNN_INLINE void store_bytes(void* to, Ints x) {
  const __m256i low = _mm256_shuffle_epi8(__m256i(x), _mm256_set1_epi32(0x0c080400));
  _mm_storel_epi64(static_cast<__m128i*>(to), _mm_unpacklo_epi32(_mm256_castsi256_si128(low),
                                                                 _mm256_extracti128_si256(low, 1)));
}

GLASSRNN_INLINE Ints dot_bytes(Ints sums, Ints inputs, Ints weights) {
#ifdef __AVXVNNI__
  return Ints(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(inputs), __m256i(weights)));
#else
  // maddubs clamps each pair at 16 bits; quantize_weights keeps pairs below that.
  const __m256i pairs = _mm256_maddubs_epi16(__m256i(inputs), __m256i(weights));
  return sums + Ints(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
#endif
}

}  // namespace glassrnn::GLASSRNN_ISA
