// Matrix products, blocked for the cache.
#pragma once
#include "kernels/tile.h"

namespace glassrnn::GLASSRNN_ISA {

// A block of rows and a panel of this depth stay in L2 together.
constexpr Index kBlockWords = 512;

template <Precision P>
void multiply_block(const Product& product, Index first_row, Index rows) {
  const Packed& weights = *product.weights;
  const Index words = words_for(P, weights.inputs), stride = encoded_stride(words);
  const auto input_row = [&](Index r) {
    return product.input[product.input_rows ? product.input_rows[first_row + r] : first_row + r];
  };
  for (Index r = 0; r < rows; ++r) {
    Word32* encoded = product.scratch + r * stride;
    store(encoded + stride - 1,
          encode_row<P>(input_row(r), weights.inputs, product.unit_range, encoded));
  }

  // Integer sums are never split: they must be whole before they are scaled.
  const Index depth =
      P == Precision::int8 ? words : divide_up(words, divide_up(words, kBlockWords));
  // Weights that come from L2 arrive fastest as one stream, and 64 columns keep up with it.
  const bool in_l1 = words * weights.outputs <= 8192;
  const Index widest = widest_tile(rows) * kLanes;
  const Index width = in_l1 ? widest : minimum<Index>(widest, 64);
  const Index begin = product.first_panel * kPanel;
  const Index end = minimum(product.last_panel * kPanel, weights.outputs);
  // The last strip is as wide as a tile can be, since a sliver of its own would crawl.
  const Index strips = 1 + divide_up(maximum<Index>(end - begin - widest, 0), width);
  const auto column_of = [&](Index strip) {
    return begin + (product.last_panel_first ? strips - 1 - strip : strip) * width;
  };
  const Index last_column = begin + (strips - 1) * width;
  Upcoming later{product.wanted, nullptr, 0, product.wanted_count};
  if (const Index rest = minimum(product.rows - first_row - rows, kBlockRows);
      rest && !later.pieces)
    later = Upcoming::spaced(input_row(rows), divide_up(rest * weights.inputs, kPanel));
  const bool in_l2 = later.pieces && words * weights.outputs <= 1 << 17;
  Tile tile{nullptr, stride, 1, nullptr, words * kPanel};
  for (Index word = 0; word < words; word += depth) {
    const Word32* const slice = weights.words + word * kPanel;
    tile.words = minimum(depth, words - word);
    tile.accumulate = product.accumulate || word > 0;
    for (Index strip = 0; strip < strips; ++strip) {
      const Index column = column_of(strip);
      tile.input = product.scratch + word;
      tile.weights = slice + column * words;
      tile.columns = column == last_column ? end - column : width;
      tile.output = product.output.from(first_row, column);
      tile.bias = product.bias && word == 0 ? product.bias + column : nullptr;
      if constexpr (P == Precision::int8) {
        tile.column_scales = weights.scales + column;
        tile.column_offsets = weights.offsets + column;
      }
      const Index next = column_of(minimum(strip + 1, strips - 1));
      run_tiles<P>(rows, tile, Upcoming::spaced(slice + next * words, in_l2 ? 0 : tile.words),
                   later);
    }
  }
}

inline void multiply(const Product& product) {
  with_precision(product.weights->precision, [&](auto tag) {
    for (Index row = 0; row < product.rows; row += kBlockRows)
      multiply_block<decltype(tag)::value>(product, row, minimum(kBlockRows, product.rows - row));
  });
}

inline void add_column_sums(ConstRows block, Index rows, Index columns, float* sums) {
  for_each_vector(columns, [&](auto at) GLASSRNN_LAMBDA {
    Floats sum{};
    for (Index row = 0; row < rows; ++row) sum += at(block[row]);
    at.put(sums, at(sums) + sum);
  });
}

// A packed panel read across instead of down is its own transpose, so both operands pack alike.
template <Precision P>
void add_outer_block(const Outer& outer, Index first_row, Index rows) {
  const Index words = words_for(P, rows);
  Word32* const transposed = outer.scratch;
  Word32* const panels = outer.scratch + words * kPanel;
  for (Index column = 0; column < outer.inputs; column += kPanel)
    pack_block<P>(outer.input.from(first_row, column), rows, minimum(kPanel, outer.inputs - column),
                  panels + column * words);

  for (Index output = 0; output < outer.outputs; output += kPanel) {
    const Index height = minimum(kPanel, outer.outputs - output);
    const ConstRows d_output = outer.d_output.from(first_row, output);
    pack_block<P>(d_output, rows, height, transposed);
    if (outer.bias_gradient) add_column_sums(d_output, rows, height, outer.bias_gradient + output);
    Upcoming later = Upcoming::spaced(d_output.data + height,
                                      output + height < outer.outputs ? rows : 0, d_output.stride);
    for (Index column = 0; column < outer.inputs; column += kPanel) {
      Tile tile{transposed, 1, kPanel, panels + column * words, 0, words};
      tile.columns = minimum(kPanel, outer.inputs - column);
      tile.output = outer.gradient.from(output, column);
      tile.accumulate = true;
      const Index next_words = column + kPanel < outer.inputs ? words : 0;
      run_tiles<P>(height, tile, Upcoming::spaced(tile.weights + kPanel * words, next_words),
                   later);
    }
  }
}

inline void add_outer(const Outer& outer) {
  with_precision(outer.precision, [&](auto tag) {
    constexpr Precision P = decltype(tag)::value;
    if constexpr (P != Precision::int8) {
      constexpr Index kRows = kOuterWords << int(P);
      for (Index row = 0; row < outer.rows; row += kRows)
        add_outer_block<P>(outer, row, minimum(kRows, outer.rows - row));
    }
  });
}

inline double spin_product(Precision precision, Index repeats) {
  constexpr Index kWords = 128, kStride = encoded_stride(kWords);
  alignas(64) Word32 input[kTileRows * kStride] = {}, weights[kWords * kPanel] = {};
  alignas(64) float output[kTileRows * kPanel], scales[kPanel] = {};
  const Tile tile{input,
                  kStride,
                  1,
                  weights,
                  0,
                  kWords,
                  kPanel,
                  {output, kPanel},
                  nullptr,
                  false,
                  scales,
                  weights,
                  Upcoming::spaced(weights, kWords)};
  with_precision(precision, [&](auto tag) {
    void (*volatile run)(const Tile&) = run_tile<decltype(tag)::value, kTileRows, kTileVectors>;
    for (Index repeat = 0; repeat < repeats; ++repeat) run(tile);
  });
  return double(repeats) * double((kWords << int(precision)) * kTileRows * kPanel);
}

}  // namespace glassrnn::GLASSRNN_ISA
