#include "layers/recurrent.h"

#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "runtime/dispatch.h"

namespace glassrnn {
namespace {

using Optional = std::optional<py::array>;

// Points one field of each direction's arrays at its slice of a [directions, rows, columns] array.
void share_out(const RecurrentLayer& layer, Optional array, const char* name, Index rows,
               Index columns, SweepArrays* arrays, Rows SweepArrays::* field) {
  if (!array) return;
  float* values = write_values<float>(*array, name, layer.directions() * rows * columns);
  for (Index d = 0; d < layer.directions(); ++d)
    arrays[d].*field = {values + d * rows * columns, columns};
}

void share_state(const RecurrentLayer& layer, const Batch& batch, const Optional& state,
                 const Optional& memory, const Optional& tape, SweepArrays* arrays) {
  const Index hidden = layer.hidden();
  share_out(layer, state, "the state", batch.count(), hidden, arrays, &SweepArrays::state);
  share_out(layer, memory, "the cell", batch.count(), hidden, arrays, &SweepArrays::memory);
  share_out(layer, tape, "the tape", batch.rows, layer.shape().tape_slots * hidden, arrays,
            &SweepArrays::tape);
}

py::array forward(const RecurrentLayer& layer, const Batch& batch, const py::array& x,
                  const Optional& state, const Optional& memory, const Optional& tape,
                  int threads) {
  LayerInput input{};
  if (layer.one_hot())
    input.ids = read_ids(x, "the input", batch.rows, layer.inputs());
  else
    input.rows = read_rows(x, "the input", batch.rows, layer.inputs());
  SweepArrays arrays[2] = {};
  share_state(layer, batch, state, memory, tape, arrays);
  py::array y = new_array({batch.rows, layer.outputs()});
  const Rows output = write_rows(y, "the output");
  {
    WithoutGil released;
    layer.forward(batch, input, output, arrays, threads);
  }
  return y;
}

std::pair<py::array, py::array> backward(const RecurrentLayer& layer, const Batch& batch,
                                         const std::vector<std::vector<const Matrix*>>& transposed,
                                         const py::array& dy, const Optional& d_state,
                                         const Optional& d_memory, const py::array& tape,
                                         int threads) {
  const ConstRows d_output = read_rows(dy, "dy", batch.rows, layer.outputs());
  SweepArrays arrays[2] = {};
  share_state(layer, batch, d_state, d_memory, tape, arrays);
  const Index width = layer.shape().gates * layer.hidden();
  const auto gradients = [&] { return new_array({layer.directions(), batch.rows, width}); };
  const py::array d_projected = gradients();
  const py::array d_recurrent = layer.shape().splits_gradient ? gradients() : d_projected;
  share_out(layer, d_projected, "", batch.rows, width, arrays, &SweepArrays::d_projected);
  share_out(layer, d_recurrent, "", batch.rows, width, arrays, &SweepArrays::d_recurrent);
  {
    WithoutGil released;
    layer.backward(batch, transposed, d_output, arrays, threads);
  }
  return {d_projected, d_recurrent};
}

}  // namespace

void bind_recurrent(py::module_& module) {
  py::enum_<Cell>(module, "Cell")
      .value("lstm", Cell::lstm)
      .value("gru", Cell::gru)
      .value("gru_reset_before", Cell::gru_reset_before)
      .value("tanh", Cell::tanh)
      .value("relu", Cell::relu);
  module.def("stage_gates", [](Cell cell) {
    const CellShape shape = kernels().cell_shape(cell);
    return std::vector<int>(shape.stage_gates, shape.stage_gates + shape.stages);
  });

  py::class_<Batch>(module, "Batch")
      .def(py::init([](const py::array& lengths) {
        return Batch::ragged({read_values<Index>(lengths, "lengths"), size_t(lengths.size())});
      }))
      .def(py::init(&Batch::time_major), "steps"_a, "count"_a);
  py::class_<Direction>(module, "Direction")
      .def(py::init([](std::shared_ptr<Matrix> input, const py::array& input_bias,
                       std::vector<std::shared_ptr<Matrix>> recurrent,
                       const py::array& recurrent_bias) {
             return Direction{std::move(input), copy_values<float>(input_bias, "bias_ih"),
                              std::move(recurrent), copy_values<float>(recurrent_bias, "bias_hh")};
           }),
           "input"_a, "input_bias"_a, "recurrent"_a, "recurrent_bias"_a);
  py::class_<RecurrentLayer, std::shared_ptr<RecurrentLayer>>(module, "RecurrentLayer")
      .def(py::init<Cell, std::vector<Direction>>(), "cell"_a, "directions"_a)
      .def("forward", &forward, "batch"_a, "x"_a, "state"_a, "memory"_a, "tape"_a, "threads"_a)
      .def("backward", &backward, "batch"_a, "transposed"_a, "dy"_a, "d_state"_a, "d_memory"_a,
           "tape"_a, "threads"_a);
}

}  // namespace glassrnn
