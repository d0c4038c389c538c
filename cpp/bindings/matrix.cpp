#include "layers/matrix.h"

#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "runtime/dispatch.h"
#include "runtime/pool.h"

namespace glassrnn {
namespace {

using Optional = std::optional<py::array>;

std::shared_ptr<Matrix> pack(const py::array& weights, bool transposed, Precision precision,
                             int threads) {
  const ConstRows source = read_rows(weights, "weights");
  require(weights.size() > 0, "weights", "must not be empty");
  const Index inputs = weights.shape(!transposed), outputs = weights.shape(transposed);
  WithoutGil released;
  return std::make_shared<Matrix>(source, inputs, outputs, transposed, precision, threads);
}

py::array multiply(const Matrix& matrix, const py::array& x, const Optional& bias,
                   const Optional& add_to, int threads) {
  const ConstRows input = read_rows(x, "the input", kAnySize, matrix.inputs());
  const Index rows = x.shape(0);
  const float* offsets = bias ? read_values<float>(*bias, "the bias", matrix.outputs()) : nullptr;
  py::array y = add_to ? *add_to : new_array({rows, matrix.outputs()});
  const Rows output = write_rows(y, "the output", rows, matrix.outputs());
  {
    WithoutGil released;
    matrix.multiply({.rows = rows,
                     .input = input,
                     .output = output,
                     .bias = offsets,
                     .accumulate = add_to.has_value()},
                    threads);
  }
  return y;
}

void add_outer_product(py::array gradient, Optional bias_gradient, const py::array& dy,
                       const py::array& x, Precision precision, int threads) {
  Outer outer{precision};
  outer.gradient = write_rows(gradient, "the gradient");
  outer.outputs = gradient.shape(0);
  outer.inputs = gradient.shape(1);
  outer.input = read_rows(x, "the input", kAnySize, outer.inputs);
  outer.rows = x.shape(0);
  outer.d_output = read_rows(dy, "dy", outer.rows, outer.outputs);
  if (bias_gradient)
    outer.bias_gradient = write_values<float>(*bias_gradient, "the bias", outer.outputs);
  WithoutGil released;
  add_outer(outer, threads);
}

// Threads take columns, not rows, since ids may repeat.
void add_rows(py::array to, const Optional& to_ids, const py::array& from, const Optional& from_ids,
              int threads) {
  const Rows sums = write_rows(to, "the target");
  const Index columns = to.shape(1);
  const ConstRows terms = read_rows(from, "the source", kAnySize, columns);
  const Index rows = to_ids ? to_ids->size() : to.shape(0);
  if (!from_ids) require_size(from.shape(0), rows, "the source", "rows");
  const int32_t* targets = to_ids ? read_ids(*to_ids, "ids", rows, to.shape(0)) : nullptr;
  const int32_t* sources = from_ids ? read_ids(*from_ids, "ids", rows, from.shape(0)) : nullptr;
  WithoutGil released;
  constexpr Index kStrip = 64;
  parallel_ranges(
      divide_up(columns, kStrip), threads, double(rows * columns) / 8, [&](Index begin, Index end) {
        kernels().add_rows(sums.from(0, begin * kStrip), targets, terms.from(0, begin * kStrip),
                           sources, rows, std::min(columns, end * kStrip) - begin * kStrip);
      });
}

void apply_tanh(py::array x, Precision precision, int threads) {
  const Rows values = write_rows(x, "x");
  const Index rows = x.shape(0), columns = x.shape(1);
  WithoutGil released;
  parallel_ranges(rows, threads, double(rows * columns) / 8, [&](Index begin, Index end) {
    kernels().apply_tanh(values.from(begin), end - begin, columns, precision != Precision::float32);
  });
}

py::array tanh_backward(const py::array& y, const py::array& dy, int threads) {
  const ConstRows output = read_rows(y, "y");
  const Index rows = y.shape(0), columns = y.shape(1);
  const ConstRows d_output = read_rows(dy, "dy", rows, columns);
  py::array dx = new_array({rows, columns});
  const Rows d_input = write_rows(dx, "dx");
  {
    WithoutGil released;
    parallel_ranges(rows, threads, double(rows * columns) / 8, [&](Index begin, Index end) {
      kernels().tanh_backward(output.from(begin), d_output.from(begin), d_input.from(begin),
                              end - begin, columns);
    });
  }
  return dx;
}

}  // namespace

void bind_matrix(py::module_& module) {
  py::enum_<Precision>(module, "Precision")
      .value("float32", Precision::float32)
      .value("bfloat16", Precision::bfloat16)
      .value("int8", Precision::int8);
  py::class_<Matrix, std::shared_ptr<Matrix>>(module, "Matrix")
      .def(py::init(&pack), "weights"_a, "transposed"_a, "precision"_a, "threads"_a)
      .def("multiply", &multiply, "x"_a, "bias"_a, "add_to"_a, "threads"_a);
  module.def("add_outer", &add_outer_product, "gradient"_a, "bias_gradient"_a, "dy"_a, "x"_a,
             "precision"_a, "threads"_a);
  module.def("add_rows", &add_rows, "to"_a, "to_ids"_a, "source"_a, "source_ids"_a, "threads"_a);
  module.def("apply_tanh", &apply_tanh, "x"_a, "precision"_a, "threads"_a);
  module.def("tanh_backward", &tanh_backward, "y"_a, "dy"_a, "threads"_a);
  module.def("spin_product", [](Precision precision, Index repeats) {
    return kernels().spin_product(precision, repeats);
  });
}

}  // namespace glassrnn
