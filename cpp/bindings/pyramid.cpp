#include "layers/pyramid.h"

#include "bindings/arrays.h"
#include "bindings/gil.h"

namespace glassrnn {
namespace {

using Tape = std::pair<py::array, py::array>;

Pyramid::Tape view_of(const Pyramid& pyramid, Tape& tape) {
  const Index nodes = pyramid.nodes(), hidden = pyramid.hidden();
  return {write_rows(tape.first, "the children", nodes, 2 * hidden),
          write_rows(tape.second, "the products", nodes, hidden + kMergeGates)};
}

void forward(const Pyramid& pyramid, const Matrix& weights, const py::array& bias,
             const py::array& x, py::array y, std::optional<Tape> tape, int threads) {
  const Index hidden = pyramid.hidden();
  require_size(weights.inputs(), 2 * hidden, "the weights", "inputs");
  require_size(weights.outputs(), hidden + kMergeGates, "the weights", "outputs");
  const float* offsets = read_values<float>(bias, "the bias", weights.outputs());
  const ConstRows leaves = read_rows(x, "the leaves", pyramid.batch().rows, hidden);
  const Rows roots = write_rows(y, "the roots", pyramid.batch().count(), hidden);
  const Pyramid::Tape records = tape ? view_of(pyramid, *tape) : Pyramid::Tape{};
  WithoutGil released;
  pyramid.forward(weights, offsets, leaves, roots, records, threads);
}

void backward(const Pyramid& pyramid, const Matrix& transposed, Tape tape, py::array dy,
              py::array d_products, py::array dx, int threads) {
  const Index hidden = pyramid.hidden();
  require_size(transposed.inputs(), hidden + kMergeGates, "the transposed weights", "inputs");
  require_size(transposed.outputs(), 2 * hidden, "the transposed weights", "outputs");
  const Pyramid::Tape records = view_of(pyramid, tape);
  const Rows d_roots = write_rows(dy, "dy", pyramid.batch().count(), hidden);
  const Rows d_rows = write_rows(d_products, "d_products", pyramid.nodes(), transposed.inputs());
  const Rows d_leaves = write_rows(dx, "dx", pyramid.batch().rows, hidden);
  WithoutGil released;
  pyramid.backward(transposed, records, d_roots, d_rows, d_leaves, threads);
}

}  // namespace

void bind_pyramid(py::module_& module) {
  py::class_<Pyramid>(module, "Pyramid")
      .def(py::init([](const Batch& batch, Index hidden) {
             require(hidden > 0, "hidden", "must be positive");
             return Pyramid(batch, hidden);
           }),
           "batch"_a, "hidden"_a)
      .def_property_readonly("nodes", &Pyramid::nodes)
      .def("forward", &forward)
      .def("backward", &backward);
}

}  // namespace glassrnn
