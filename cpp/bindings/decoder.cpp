// A translator's decoder, a step at a time: its attention, and its cell.
#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "layers/recurrent.h"
#include "runtime/dispatch.h"
#include "runtime/pool.h"

namespace glassrnn {
namespace {

// The sentences that queries look at, one after another.
class Attended {
 public:
  Attended(const py::array& keys, const py::array& values, const py::array& lengths,
           const py::array& scorer, Precision precision)
      : owned_{keys, values, scorer}, offsets_{0} {
    for (const Index length : copy_values<Index>(lengths, "lengths")) {
      require(length > 0 && length <= INT32_MAX, "lengths", "must be positive");
      offsets_.push_back(offsets_.back() + length);
      longest_ = std::max(longest_, length);
    }
    shared_.keys = read_rows(keys, "the keys", offsets_.back());
    shared_.values = read_rows(values, "the values", offsets_.back());
    shared_.key_width = keys.shape(1);
    shared_.value_width = values.shape(1);
    shared_.scorer = read_values<float>(scorer, "the scorer", shared_.key_width);
    shared_.rough = precision != Precision::float32;
  }

  // Row r looks at sentence owners[r]. Weights past a sentence's end are left alone.
  void forward(const py::array& queries, const py::array& owners, py::array weights, py::array mix,
               int threads) const {
    const Index rows = owners.size();
    const int32_t* sentences = read_ids(owners, "owners", rows, count());
    const Queries given = checked(queries, weights, rows);
    const Rows sums = write_rows(mix, "the mix", rows, shared_.value_width);
    share_out(rows, threads, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row)
        kernels().attention_forward({step(given, row, sentences[row]), sums[row]});
    });
  }

  // Here row r looks at sentence r, so no two threads add to the same gradient.
  void backward(const py::array& queries, py::array weights, const py::array& d_mix,
                py::array d_queries, py::array d_keys, py::array d_scorers, int threads) const {
    const Index width = shared_.key_width;
    const Queries given = checked(queries, weights, count());
    const ConstRows sums = read_rows(d_mix, "d_mix", count(), shared_.value_width);
    const Rows asked = write_rows(d_queries, "d_queries", count(), width);
    const Rows keys = write_rows(d_keys, "d_keys", offsets_.back(), width);
    const Rows scorers = write_rows(d_scorers, "d_scorers", count(), width);
    share_out(count(), threads, [&](Index begin, Index end) {
      const auto scratch = allocate<float>(longest_);
      for (Index s = begin; s < end; ++s)
        kernels().attention_backward({step(given, s, s), sums[s], asked[s], keys.from(offsets_[s]),
                                      scorers[s], scratch.get()});
    });
  }

 private:
  struct Queries {
    ConstRows rows;
    Rows weights;
  };

  Index count() const { return std::ssize(offsets_) - 1; }

  Queries checked(const py::array& queries, py::array& weights, Index rows) const {
    return {read_rows(queries, "the queries", rows, shared_.key_width),
            write_rows(weights, "the weights", rows, longest_)};
  }

  AttentionStep step(const Queries& queries, Index row, Index sentence) const {
    AttentionStep own = shared_;
    own.length = offsets_[sentence + 1] - offsets_[sentence];
    own.keys = own.keys.from(offsets_[sentence]);
    own.values = own.values.from(offsets_[sentence]);
    own.query = queries.rows[row];
    own.weights = queries.weights[row];
    return own;
  }

  template <class Task>
  void share_out(Index rows, int threads, Task task) const {
    WithoutGil released;
    parallel_ranges(rows, threads, double(rows * longest_ * shared_.value_width) / 16, task);
  }

  std::vector<py::array> owned_;
  std::vector<Index> offsets_;
  Index longest_ = 0;
  AttentionStep shared_{};
};

SweepArrays step_arrays(const RecurrentLayer& layer, py::array& state,
                        std::optional<py::array>& tape) {
  require(layer.one_hot() && layer.directions() == 1 && !layer.shape().has_memory &&
              !layer.shape().splits_gradient,
          "the layer", "cannot take single steps");
  SweepArrays arrays{write_rows(state, "the state", kAnySize, layer.hidden())};
  if (tape)
    arrays.tape =
        write_rows(*tape, "the tape", state.shape(0), layer.shape().tape_slots * layer.hidden());
  return arrays;
}

// `projected` is the input's share of the gates. Updates the state, and copies it to y.
void step_forward(const RecurrentLayer& layer, const py::array& projected, py::array state,
                  py::array y, std::optional<py::array> tape, int threads) {
  const SweepArrays arrays = step_arrays(layer, state, tape);
  const Index rows = state.shape(0), width = layer.shape().gates * layer.hidden();
  const LayerInput input{read_rows(projected, "the gates", rows, width), nullptr};
  const Rows output = write_rows(y, "y", rows, layer.hidden());
  WithoutGil released;
  layer.forward(Batch::time_major(1, rows), input, output, &arrays, threads);
}

void step_backward(const RecurrentLayer& layer, const std::vector<const Matrix*>& transposed,
                   const py::array& dy, py::array d_state, std::optional<py::array> tape,
                   py::array d_projected, int threads) {
  require(tape.has_value(), "the tape", "is missing");
  SweepArrays arrays = step_arrays(layer, d_state, tape);
  const Index rows = d_state.shape(0), width = layer.shape().gates * layer.hidden();
  arrays.d_projected = arrays.d_recurrent = write_rows(d_projected, "d_projected", rows, width);
  const ConstRows d_output = read_rows(dy, "dy", rows, layer.hidden());
  WithoutGil released;
  layer.backward(Batch::time_major(1, rows), {transposed}, d_output, &arrays, threads);
}

}  // namespace

void bind_decoder(py::module_& module) {
  py::class_<Attended>(module, "Attended")
      .def(py::init<py::array, py::array, py::array, py::array, Precision>())
      .def("forward", &Attended::forward)
      .def("backward", &Attended::backward);
  module.def("step_forward", &step_forward);
  module.def("step_backward", &step_backward);
}

}  // namespace glassrnn
