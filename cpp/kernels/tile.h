// The inner loop of every product: a few rows by a few vectors of sums, held in registers.
#pragma once
#include "kernels/pack.h"

namespace glassrnn::GLASSRNN_ISA {

constexpr Index kPanelLines = divide_up(kPanel, 16);

// Memory to fetch into L2 while tiles run, a cache line for each word, so that the pass that needs
// it does not wait. It comes in pieces one panel wide: listed, or else `stride` bytes apart.
struct Upcoming {
  const char* const* list;
  const char* first;
  Index stride, pieces;

  static GLASSRNN_INLINE Upcoming spaced(const void* first, Index pieces, Index words = kPanel) {
    return {nullptr, static_cast<const char*>(first), words * Index(sizeof(Word32)), pieces};
  }
  GLASSRNN_INLINE void fetch(size_t line) const {
    const Index piece = minimum(Index(line / kPanelLines), pieces - 1);
    __builtin_prefetch((list ? list[piece] : first + piece * stride) + line % kPanelLines * 64, 0,
                       2);
  }
  GLASSRNN_INLINE void skip(Index lines) {
    const Index done = minimum(divide_up(lines, kPanelLines), pieces);
    pieces -= done;
    list = list ? list + done : nullptr;
    first += done * stride;
  }
};

struct Tile {
  const Word32* input;  // word k of row r is input[r * row_stride + k * word_stride]
  Index row_stride, word_stride;
  const Word32* weights;
  Index panel_stride, words;
  Index columns;
  Rows output;
  const float* bias;
  bool accumulate;
  const float* column_scales;  // int8 only; a row's scale is the last word of its stride
  const int32_t* column_offsets;
  Upcoming upcoming;
};

template <Precision P>
struct Sums {
  using Vector = Floats;
  static GLASSRNN_INLINE Floats add(Floats sums, Ints inputs, Ints weights) {
#ifdef GLASSRNN_BFLOAT16
    if constexpr (P == Precision::bfloat16) return dot_halves(sums, inputs, weights);
#endif
    return multiply_add(Floats(inputs), Floats(weights), sums);
  }
};

template <>
struct Sums<Precision::int8> {
  using Vector = Ints;
  static GLASSRNN_INLINE Ints add(Ints sums, Ints inputs, Ints weights) {
    return dot_bytes(sums, inputs, weights);
  }
};

// Each sum takes its terms in the same order whatever the tile's shape, so a row's result does
// not depend on its batch. Tiles wider than a panel read the following panels too.
template <Precision P, int Height, int Width>
void run_tile(const Tile& tile) {
  typename Sums<P>::Vector sums[Height][Width];
  GLASSRNN_UNROLL for (int v = 0; v < Width; ++v) {
    GLASSRNN_UNROLL for (int r = 0; r < Height; ++r) {
      if constexpr (P == Precision::int8)
        sums[r][v] = load<Ints>(tile.column_offsets + v * kLanes);
      else
        sums[r][v] = Floats{};
    }
  }

  const Word32* input = tile.input;
  const Word32* weights = tile.weights;
  const Index row_stride = tile.row_stride, word_stride = tile.word_stride;
  const Index panel_stride = tile.panel_stride;
  const Upcoming upcoming = tile.upcoming;
  const size_t words = size_t(tile.words);
  size_t word = 0;
  if (tile.accumulate)
    for (int r = 0; r < Height; ++r) prefetch_row(tile.output[r], Width * kLanes);
  do {
    if constexpr (Height > 2) upcoming.fetch(word);
    Ints columns[Width];
    GLASSRNN_UNROLL for (int v = 0; v < Width; ++v) {
      columns[v] =
          load<Ints>(weights + v / kTileVectors * panel_stride + v % kTileVectors * kLanes);
    }
    GLASSRNN_UNROLL for (int r = 0; r < Height; ++r) {
      const Ints inputs = input[r * row_stride] + Ints{};
      GLASSRNN_UNROLL for (int v = 0; v < Width; ++v) {
        sums[r][v] = Sums<P>::add(sums[r][v], inputs, columns[v]);
      }
    }
    input += word_stride;
    weights += kPanel;
  } while (++word < words);

  const Rows output = tile.output;
  const float* const bias = tile.bias;
  const bool accumulate = tile.accumulate;
  Floats row_scales[Height];
  if constexpr (P == Precision::int8) {
    GLASSRNN_UNROLL for (int r = 0; r < Height; ++r) {
      row_scales[r] = Floats(tile.input[(r + 1) * row_stride - 1] + Ints{});
    }
  }
  const auto finish = [&](int v, auto at) GLASSRNN_LAMBDA {
    const Floats start = bias ? at(bias) : Floats{};
    Floats column_scale{};
    if constexpr (P == Precision::int8) column_scale = load(tile.column_scales + at.offset);
    GLASSRNN_UNROLL for (int r = 0; r < Height; ++r) {
      Floats y;
      if constexpr (P == Precision::int8)
        y = multiply_add(__builtin_convertvector(sums[r][v], Floats) * row_scales[r], column_scale,
                         start);
      else
        y = sums[r][v] + start;
      at.put(output[r], accumulate ? y + at(output[r]) : y);
    }
  };
  constexpr int kLast = (Width - 1) * kLanes;
  const int last_count = int(tile.columns - kLast);
  GLASSRNN_UNROLL for (int v = 0; v < Width - 1; ++v) finish(v, Lanes<false>{v * kLanes, kLanes});
  if (last_count == kLanes)
    finish(Width - 1, Lanes<false>{kLast, kLanes});
  else
    finish(Width - 1, Lanes<true>{kLast, last_count});
}

// One or two rows need wider tiles, or each sum waits for its own previous term.
constexpr int widest_tile(Index height) { return height == 1 ? 8 : height == 2 ? 4 : kTileVectors; }

template <Precision P, int Height = kTileRows, int Width = widest_tile(Height)>
GLASSRNN_INLINE void run_tile_of(Index height, const Tile& tile) {
  if constexpr (Height > 1 && Width == widest_tile(Height))
    if (height < Height) return run_tile_of<P, Height - 1>(height, tile);
  if constexpr (Width > 1)
    if (tile.columns <= (Width - 1) * kLanes)
      return run_tile_of<P, Height, Width - 1>(height, tile);
  run_tile<P, Height, Width>(tile);
}

// Covers the rows with tiles of nearly equal height: 7 rows run as 4 + 3, not as 6 + 1. The tiles
// work through `urgent` and then `later`. This moves the tile's input and output along.
template <Precision P>
GLASSRNN_INLINE void run_tiles(Index rows, Tile& tile, Upcoming urgent, Upcoming& later) {
  if (rows <= 2) return run_tile_of<P, 2>(rows, tile);
  const int tiles = int(divide_up(rows, kTileRows));
  const int height = int(rows) / tiles, taller = int(rows) % tiles;
  for (int index = 0; index < tiles; ++index) {
    const Index step = height + (index < taller);
    Upcoming& upcoming = urgent.pieces ? urgent : later;
    tile.upcoming = upcoming.pieces ? upcoming : Upcoming::spaced(&tile, 1);
    run_tile_of<P>(step, tile);
    upcoming.skip(tile.words);
    tile.input += step * tile.row_stride;
    tile.output = tile.output.from(step);
  }
}

}  // namespace glassrnn::GLASSRNN_ISA
