// Turns float32 rows into the words that the product reads.
#pragma once
#include "simd/vector.h"

namespace glassrnn::GLASSRNN_ISA {

constexpr Index kPanel = kTileVectors * kLanes;

template <Precision P>
struct PrecisionTag {
  static constexpr Precision value = P;
};

template <class Body>
GLASSRNN_INLINE void with_precision(Precision precision, Body body) {
  if (precision == Precision::float32) body(PrecisionTag<Precision::float32>{});
  if (precision == Precision::int8) body(PrecisionTag<Precision::int8>{});
#ifdef GLASSRNN_BFLOAT16
  if (precision == Precision::bfloat16) body(PrecisionTag<Precision::bfloat16>{});
#endif
}

// Compares bit patterns, among which NaN is the largest, so that a NaN reaches the result.
GLASSRNN_INLINE float largest_magnitude(const float* row, Index length) {
  Ints largest{};
  for_each_vector(length, [&](auto at) GLASSRNN_LAMBDA {
    largest = maximum(largest, Ints(absolute(at(row))));
  });
  return __builtin_bit_cast(float, max_lane(largest));
}

// Writes round(row / scale) + offset as bytes, where scale maps `range` to 127; returns scale.
GLASSRNN_INLINE float quantize(const float* row, Index length, float range, int offset,
                               Word32* to) {
  const float steps = 127.0f / maximum(range, 1e-30f);
  for_each_vector(length, [&](auto at) GLASSRNN_LAMBDA {
    const Floats rounded = multiply_add(at(row), splat(steps), splat(kRounder + float(offset)));
    store_bytes(reinterpret_cast<char*>(to) + at.offset, Ints(rounded));
  });
  return range * (1.0f / 127.0f);
}

// AVX2 adds two neighbouring products in 16 bits. With inputs up to 255, that is exact while
// |w0 + w1| <= 128: so pair sums count towards the range, and rounding adds at most one.
// Every instruction set quantizes alike, and so gets the same integer sums.
inline float quantize_weights(const float* row, Index length, Word32* to) {
  float range = largest_magnitude(row, length);
  for (Index k = 0; k + 1 < length; k += 2)
    range = maximum(range, __builtin_fabsf(row[k] + row[k + 1]));
  return quantize(row, length, range, 0, to);
}

// Pads with zeros to a whole vector. Returns the row's scale, which only int8 has.
template <Precision P>
GLASSRNN_INLINE float encode_row(const float* row, Index length, bool unit_range, Word32* to) {
  if constexpr (P == Precision::int8)
    return unit_range ? quantize(row, length, 1.0f, kByteOffset, to)
                      : quantize(row, length, largest_magnitude(row, length), kByteOffset, to);
  for_each_vector(length, [&](auto at) GLASSRNN_LAMBDA {
    if constexpr (P == Precision::float32) store(to + at.offset, at(row));
#ifdef GLASSRNN_BFLOAT16
    if constexpr (P == Precision::bfloat16) store_halves(to + at.offset / 2, at(row));
#endif
  });
  return 1.0f;
}

// Packs a [depth, columns] block, at most a panel wide. Lanes past `columns` become zero.
template <Precision P>
void pack_block(ConstRows source, Index depth, Index columns, Word32* panel) {
  constexpr Index kValues = P == Precision::float32 ? 1 : 2;
  for (Index k = 0; k < depth; k += kValues, panel += kPanel) {
    for_each_vector(columns, [&](auto at) GLASSRNN_LAMBDA {
      if constexpr (P == Precision::float32) store(panel + at.offset, at(source[k]));
#ifdef GLASSRNN_BFLOAT16
      if constexpr (P == Precision::bfloat16)
        store(panel + at.offset,
              pair_halves(at(source[k]), k + 1 < depth ? at(source[k + 1]) : Floats{}));
#endif
    });
  }
}

template <Precision P>
void pack_column(const Packed& packed, Index column, const float* row, Word32* to,
                 Word32* scratch) {
  const Index words = words_for(P, packed.inputs);
  if constexpr (P == Precision::int8) {
    packed.scales[column] = quantize_weights(row, packed.inputs, scratch);
    int32_t sum = 0;
    for (Index k = 0; k < packed.inputs; ++k) sum += reinterpret_cast<const int8_t*>(scratch)[k];
    packed.offsets[column] = -kByteOffset * sum;
  } else {
    encode_row<P>(row, packed.inputs, false, scratch);
  }
  for (Index k = 0; k < words; ++k) to[k * kPanel] = scratch[k];
}

inline void pack(const Packed& packed, ConstRows source, bool transposed, Index panel,
                 Word32* scratch) {
  const Index panel_words = words_for(packed.precision, packed.inputs) * kPanel;
  const Index first = panel * kPanel, columns = minimum(kPanel, packed.outputs - first);
  Word32* to = packed.words + panel * panel_words;
  if (columns < kPanel) __builtin_memset(to, 0, size_t(panel_words) * sizeof(Word32));
  with_precision(packed.precision, [&](auto tag) {
    constexpr Precision P = decltype(tag)::value;
    if (transposed) return pack_block<P>(source.from(0, first), packed.inputs, columns, to);
    for (Index column = 0; column < columns; ++column)
      pack_column<P>(packed, first + column, source[first + column], to + column, scratch);
  });
}

}  // namespace glassrnn::GLASSRNN_ISA
