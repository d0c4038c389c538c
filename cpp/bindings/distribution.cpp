#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "runtime/dispatch.h"
#include "runtime/pool.h"

namespace glassrnn {
namespace {

void log_softmax(py::array logits, int threads) {
  const Rows values = write_rows(logits, "logits");
  const Index rows = logits.shape(0), columns = logits.shape(1);
  require(columns > 0, "logits", "must have a column");
  WithoutGil released;
  parallel_ranges(rows, threads, double(rows * columns) / 4, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) kernels().log_softmax(values[row], columns);
  });
}

Index draw(const py::array& logits, float scale, double uniform) {
  require(logits.size() > 0, "logits", "must not be empty");
  return kernels().draw(read_values<float>(logits, "logits"), logits.size(), scale, uniform);
}

py::array dropout(const py::array& x, float rate, uint32_t seed, int threads) {
  require(rate >= 0 && rate < 1, "the dropout rate", "must be at least 0 and under 1");
  const float* from = read_values<float>(x, "x");
  py::array y = new_array({x.shape(), x.shape() + x.ndim()});
  float* to = write_values<float>(y, "y");
  const Index count = x.size();
  {
    WithoutGil released;
    parallel_ranges(count, threads, double(count) / 8, [&](Index begin, Index end) {
      kernels().dropout(from + begin, to + begin, end - begin, seed + uint32_t(begin), rate);
    });
  }
  return y;
}

}  // namespace

void bind_distribution(py::module_& module) {
  module.def("log_softmax", &log_softmax, "logits"_a, "threads"_a);
  module.def("dropout", &dropout, "x"_a, "rate"_a, "seed"_a, "threads"_a);
  module.def("draw", &draw, "logits"_a, "scale"_a, "uniform"_a);
}

}  // namespace glassrnn
