// Sizes and borrowed matrices. Like kernels/api.h, it is compiled with each set's flags.
#pragma once
#include <stddef.h>

#define GLASSRNN_INLINE inline __attribute__((always_inline))

namespace glassrnn {

using Index = ptrdiff_t;

GLASSRNN_INLINE constexpr Index divide_up(Index n, Index by) { return (n + by - 1) / by; }
GLASSRNN_INLINE constexpr Index round_up(Index n, Index to) { return divide_up(n, to) * to; }

// A borrowed matrix whose rows are contiguous; the stride counts elements.
template <class T>
struct RowsOf {
  T* data;
  Index stride;

  GLASSRNN_INLINE T* operator[](Index row) const { return data + row * stride; }
  GLASSRNN_INLINE RowsOf from(Index row, Index column = 0) const {
    return {data ? data + row * stride + column : nullptr, stride};
  }
  GLASSRNN_INLINE operator RowsOf<const T>() const { return {data, stride}; }
};
using Rows = RowsOf<float>;
using ConstRows = RowsOf<const float>;

}  // namespace glassrnn
