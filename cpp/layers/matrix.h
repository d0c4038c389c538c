// Weights packed once for the chosen kernels, and the products that use them.
#pragma once
#include "runtime/buffer.h"

namespace glassrnn {

// A rough cost, for deciding how many threads a product is worth.
inline double product_nanoseconds(Index rows, Index inputs, Index outputs) {
  return double(rows) * double(inputs) * double(outputs) / 200;
}

class Matrix {
 public:
  // source is [outputs, inputs], or [inputs, outputs] if transposed.
  Matrix(ConstRows source, Index inputs, Index outputs, bool transposed, Precision, int threads);

  // Runs the whole of `product`, whose weights, panels and scratch it provides.
  void multiply(const Product& product, int threads) const;

  const Packed& packed() const { return packed_; }
  Index inputs() const { return packed_.inputs; }
  Index outputs() const { return packed_.outputs; }

 private:
  Buffer<Word32> scratch_for(Index rows) const;
  Packed packed_;
  Buffer<Word32> words_;
  Buffer<float> scales_;
  Buffer<int32_t> offsets_;
};

// Runs the whole of `outer`, whose scratch it provides.
void add_outer(const Outer& outer, int threads);

}  // namespace glassrnn
