// Ranges, histograms and Hellinger distances of many neurons at once. A neuron is a column.
#pragma once
#include "simd/vector.h"

namespace glassrnn::GLASSRNN_ISA {

using Doubles = double __attribute__((vector_size(2 * sizeof(Floats))));

// The busy bins of this many neurons stay in L1 while a tile of rows goes by.
constexpr Index kCountedColumns = 16, kCountedRows = 4096;
// Bins are found for several rows before any is counted, so no load waits for a vector store.
constexpr Index kBinnedRows = 16;
// Up to kFewRows rows stay in L2 from one tile to the next.
constexpr Index kSparseRows = 56, kFewRows = 1024, kLineCounters = 32;

GLASSRNN_INLINE const float* row_of(const Selection& from, Index row) {
  return from.values[from.chosen ? from.chosen[row] : row];
}

inline void widen_range(const Selection& from, float* low, float* high) {
  for (Index row = 0; row < from.rows; row += 4) {
    const float* four[4];
    for (Index r = 0; r < 4; ++r) four[r] = row_of(from, minimum(row + r, from.rows - 1));
    for_each_vector(from.columns, [&](auto at) GLASSRNN_LAMBDA {
      Floats least = at(low), most = at(high), poison{};
      GLASSRNN_UNROLL
      for (const float* values : four) {
        const Floats x = at(values);
        least = minimum(least, x), most = maximum(most, x);
        poison = multiply_add(x, Floats{}, poison);
      }
      at.put(low, least + poison), at.put(high, most);
    });
  }
}

// Counts rows [begin, end) of at most kCountedColumns columns.
template <bool Full>
GLASSRNN_INLINE void count_tile(const Binning& job, Index begin, Index end, Index column) {
  const Index width = Full ? kCountedColumns : job.from.columns - column;
  double lows[kCountedColumns] = {}, scales[kCountedColumns] = {};
  for (Index c = 0; c < width; ++c) {
    lows[c] = job.low[column + c];
    const double span = job.high[column + c] - lows[c];
    scales[c] = span > 0 ? double(job.bins) / span : 0;
  }
  uint16_t* counts = job.counts + column * job.bins;
  const int32_t bins = int32_t(job.bins);
  // Counting mostly waits for memory, so each row fetches a share of the next tile's bins. A tile
  // with too few rows to use most of those fetches just its own counters.
  const bool sparse = end - begin < kSparseRows;
  Index upcoming = (column + width) * job.bins;
  const Index last = minimum(column + 2 * width, job.from.columns) * job.bins;
  const Index lines_each = sparse ? 0 : divide_up(last - upcoming, kLineCounters * (end - begin));
  int32_t places[kBinnedRows][kCountedColumns];
  for (Index first = begin; first < end; first += kBinnedRows) {
    const Index rows = minimum(kBinnedRows, end - first);
    for (Index r = 0; r < rows; ++r) {
      const float* values = row_of(job.from, first + r) + column;
      if (end - begin > kFewRows) {
        const float* ahead = row_of(job.from, minimum(first + r + 2 * kBinnedRows, end - 1));
        __builtin_prefetch(ahead + column), __builtin_prefetch(ahead + column + width - 1);
      } else {
        __builtin_prefetch(values + 2 * kCountedColumns);
      }
      for (Index line = 0; line < lines_each && upcoming < last; ++line, upcoming += kLineCounters)
        __builtin_prefetch(job.counts + upcoming, 1, 2);
      for_each_vector(width, [&](auto at) GLASSRNN_LAMBDA {
        // In float32, one value in some thousands would land in the next bin.
        Doubles low, scale;
        __builtin_memcpy(&low, lows + at.offset, sizeof low);
        __builtin_memcpy(&scale, scales + at.offset, sizeof scale);
        const Doubles place = (__builtin_convertvector(at(values), Doubles) - low) * scale;
        const Ints bin =
            minimum(maximum(__builtin_convertvector(place, Ints), Ints{}), Ints{} + (bins - 1));
        store(places[r] + at.offset, bin + (lane_numbers() + int32_t(at.offset)) * bins);
      });
    }
    for (Index r = 0; sparse && r < rows; ++r)
      for (Index c = 0; c < width; ++c) __builtin_prefetch(counts + uint32_t(places[r][c]), 1);
    for (Index r = 0; r < rows; ++r) {
      GLASSRNN_UNROLL
      for (Index c = 0; c < width; ++c) ++counts[uint32_t(places[r][c])];
    }
  }
}

inline void count_bins(const Binning& job) {
  const Index rows = job.from.rows, columns = job.from.columns;
  for (Index begin = 0; begin < rows; begin += kCountedRows) {
    const Index end = minimum(begin + kCountedRows, rows);
    Index column = 0;
    for (; column + kCountedColumns <= columns; column += kCountedColumns)
      count_tile<true>(job, begin, end, column);
    if (column < columns) count_tile<false>(job, begin, end, column);
  }
}

// Half the sum of (sqrt p - sqrt q)^2 is 1 - sum sqrt(p q), without the cancellation near 0.
inline float squared_hellinger(const uint32_t* a, const uint32_t* b, Index bins, float a_total,
                               float b_total) {
  Floats sum{};
  for_each_vector(bins, [&](auto at) GLASSRNN_LAMBDA {
    const auto root_share = [&](const uint32_t* counts, float total) GLASSRNN_LAMBDA {
      Ints own{};
      __builtin_memcpy(&own, counts + at.offset, size_t(at.count) * sizeof *counts);
      return square_root(__builtin_convertvector(own, Floats) / total);
    };
    const Floats gap = root_share(a, a_total) - root_share(b, b_total);
    sum = multiply_add(gap, gap, sum);
  });
  return minimum(sum_lanes(sum) / 2, 1.0f);
}

}  // namespace glassrnn::GLASSRNN_ISA
