#pragma once
#include "simd/vector.h"

namespace glassrnn::GLASSRNN_ISA {

// The mask is a hash of each value's number, so the backward pass makes it again from `first`.
inline void dropout(const float* from, float* to, Index count, uint32_t first, float rate) {
  typedef uint32_t Bits __attribute__((vector_size(sizeof(Ints))));
  const int32_t threshold = int32_t(rate * (1 << 24));
  const float scale = 1 / (1 - rate);
  for_each_vector(count, [&](auto at) GLASSRNN_LAMBDA {
    Bits x = (Bits(lane_numbers()) + (first + uint32_t(at.offset))) * 0x9e3779b9u;
    x = (x ^ (x >> 16)) * 0x85ebca6bu;
    x = (x ^ (x >> 13)) * 0xc2b2ae35u;
    at.put(to, Ints(x >> 8) < threshold ? Floats{} : at(from) * scale);
  });
}

}  // namespace glassrnn::GLASSRNN_ISA
