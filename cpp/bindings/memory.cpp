// The Turing machine's memory, a step at a time. Every array has a row for each sequence.
#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "runtime/dispatch.h"
#include "runtime/pool.h"

namespace glassrnn {
namespace {

struct Memory {
  Index rows, width;

  Index controls() const { return 4 * width + 2 * kHeadControls; }
  Index tape_size() const { return kernels().memory_tape_size(rows, width); }
};

// The arrays that both passes use.
struct Steps {
  Memory shape;
  Index count;
  ConstRows controls, memory, weights;
  Rows next_weights, tape;

  Steps(const Memory& shape, const py::array& controls, const py::array& memory,
        const py::array& weights, py::array& next_weights, py::array& tape)
      : shape(shape),
        count(controls.shape(0)),
        controls(read_rows(controls, "the controls", count, shape.controls())),
        memory(read_rows(memory, "the memory", count, shape.rows * shape.width)),
        weights(read_rows(weights, "the weights", count, 2 * shape.rows)),
        next_weights(write_rows(next_weights, "the next weights", count, 2 * shape.rows)),
        tape(write_rows(tape, "the tape", count, shape.tape_size())) {}

  MemoryStep operator[](Index s) const {
    return {shape.rows, shape.width, controls[s], memory[s], weights[s], next_weights[s], tape[s]};
  }

  template <class Task>
  void share_out(int threads, Task task) const {
    WithoutGil released;
    parallel_ranges(count, threads, double(count * shape.rows * shape.width) / 2, task);
  }
};

void forward(const Memory& shape, const py::array& controls, const py::array& memory,
             const py::array& weights, py::array next_weights, py::array tape,
             py::array next_memory, py::array read, int threads) {
  const Steps steps(shape, controls, memory, weights, next_weights, tape);
  const Rows written =
      write_rows(next_memory, "the next memory", steps.count, shape.rows * shape.width);
  const Rows reads = write_rows(read, "the read vector", steps.count, shape.width);
  steps.share_out(threads, [&](Index begin, Index end) {
    for (Index s = begin; s < end; ++s) kernels().memory_forward({steps[s], written[s], reads[s]});
  });
}

void backward(const Memory& shape, const py::array& controls, const py::array& memory,
              const py::array& weights, py::array next_weights, py::array tape,
              const py::array& d_read, py::array d_memory, py::array d_weights,
              py::array d_controls, int threads) {
  const Steps steps(shape, controls, memory, weights, next_weights, tape);
  const ConstRows read = read_rows(d_read, "d_read", steps.count, shape.width);
  const Rows cells = write_rows(d_memory, "d_memory", steps.count, shape.rows * shape.width);
  const Rows heads = write_rows(d_weights, "d_weights", steps.count, 2 * shape.rows);
  const Rows raw = write_rows(d_controls, "d_controls", steps.count, shape.controls());
  steps.share_out(threads, [&](Index begin, Index end) {
    const auto scratch = allocate<float>(4 * shape.rows);
    for (Index s = begin; s < end; ++s)
      kernels().memory_backward({steps[s], read[s], cells[s], heads[s], raw[s], scratch.get()});
  });
}

}  // namespace

void bind_memory(py::module_& module) {
  py::class_<Memory>(module, "Memory")
      .def(py::init([](Index rows, Index width) {
             require(rows >= 2 && width >= 1, "the memory", "needs two rows and a column");
             return Memory{rows, width};
           }),
           "rows"_a, "width"_a)
      .def_property_readonly("controls", &Memory::controls)
      .def_property_readonly("tape_size", &Memory::tape_size)
      .def("forward", &forward)
      .def("backward", &backward);
}

}  // namespace glassrnn
