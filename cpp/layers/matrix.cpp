#include "layers/matrix.h"

#include <stdexcept>

#include "runtime/dispatch.h"
#include "runtime/pool.h"

namespace glassrnn {
namespace {

Index panels_for(Index columns) { return divide_up(columns, kernels().panel_columns); }

void check_precision(Precision precision, bool for_gradients) {
  if (precision == Precision::bfloat16 && !kernels().has_bfloat16)
    throw std::invalid_argument("this CPU has no bfloat16 instructions; use float32");
  if (precision == Precision::int8 && for_gradients)
    throw std::invalid_argument("int8 is for inference; gradients need float32 or bfloat16");
}

Product some_rows(Product product, Index begin, Index end) {
  product.rows = end - begin;
  product.output = product.output.from(begin);
  if (product.input_rows)
    product.input_rows += begin;
  else
    product.input = product.input.from(begin);
  return product;
}

}  // namespace

Matrix::Matrix(ConstRows source, Index inputs, Index outputs, bool transposed, Precision precision,
               int threads) {
  check_precision(precision, transposed);
  if (precision == Precision::int8 && inputs > 1 << 16)
    throw std::invalid_argument("int8 sums overflow past 65,536 inputs; use float32");
  const Index words = words_for(precision, inputs);
  const Index columns = panels_for(outputs) * kernels().panel_columns;
  words_ = allocate<Word32>(columns * words);
  if (precision == Precision::int8) {
    std::fill_n((scales_ = allocate<float>(columns)).get(), columns, 0.0f);
    std::fill_n((offsets_ = allocate<int32_t>(columns)).get(), columns, 0);
  }
  packed_ = {precision, inputs, outputs, words_.get(), scales_.get(), offsets_.get()};
  parallel_ranges(panels_for(outputs), threads, double(columns * words) / 2,
                  [&](Index begin, Index end) {
                    const Buffer<Word32> scratch = scratch_for(1);
                    for (Index panel = begin; panel < end; ++panel) {
                      if (panel % 64 == 63) check_interrupt();
                      kernels().pack(packed_, source, transposed, panel, scratch.get());
                    }
                  });
}

Buffer<Word32> Matrix::scratch_for(Index rows) const {
  return allocate<Word32>(std::min(rows, kBlockRows) *
                          encoded_stride(words_for(packed_.precision, packed_.inputs)));
}

void Matrix::multiply(const Product& product, int threads) const {
  const Index panels = panels_for(outputs()), rows = product.rows;
  // Splitting the rows makes every thread read all the weights, which pays only with many rows.
  const bool by_rows = rows >= Index(threads) * kBlockRows / 2 || panels < threads;
  const double cost = product_nanoseconds(std::max<Index>(rows, 4), inputs(), outputs());
  parallel_ranges(by_rows ? rows : panels, threads, cost, [&](Index begin, Index end) {
    Product part = product;
    part.weights = &packed_;
    part.first_panel = by_rows ? 0 : begin;
    part.last_panel = by_rows ? panels : end;
    if (by_rows) part = some_rows(part, begin, end);
    const Buffer<Word32> scratch = scratch_for(part.rows);
    part.scratch = scratch.get();
    in_stretches(part.rows, kBlockRows, cost, [&](Index first, Index last) {
      kernels().multiply(some_rows(part, first, last));
    });
  });
}

void add_outer(const Outer& outer, int threads) {
  check_precision(outer.precision, true);
  const Index panel = kernels().panel_columns;
  const double cost = product_nanoseconds(outer.rows, outer.inputs, outer.outputs);
  constexpr Index kLine = 16;  // threads never share a cache line of the bias's gradient
  parallel_ranges(divide_up(outer.outputs, kLine), threads, cost, [&](Index begin, Index end) {
    const auto scratch = allocate<Word32>(kOuterWords * (round_up(outer.inputs, panel) + panel));
    const Index first = begin * kLine;
    Outer part = outer;
    part.outputs = std::min(end * kLine, outer.outputs) - first;
    part.gradient = outer.gradient.from(first);
    if (outer.bias_gradient) part.bias_gradient += first;
    part.scratch = scratch.get();
    // Whole blocks of the kernel's, so that the sums are taken as in one call.
    in_stretches(outer.rows, kOuterWords << int(outer.precision), cost, [&](Index row, Index last) {
      part.rows = last - row;
      part.d_output = outer.d_output.from(row, first);
      part.input = outer.input.from(row);
      kernels().add_outer(part);
    });
  });
}

}  // namespace glassrnn
