#include "search/beam.h"

#include "bindings/arrays.h"
#include "bindings/gil.h"

namespace glassrnn {
namespace {

// Returns the live hypotheses as three rows: their sentences, last tokens and parents.
py::array advance(Beam& beam, const py::array& logits, int threads) {
  const ConstRows rows = read_rows(logits, "logits", std::ssize(beam.live()));
  const Index tokens = logits.shape(1);
  require(tokens > Beam::kUnknown, "logits", "need columns for the end and the unknown token");
  {
    WithoutGil released;
    beam.advance(rows, tokens, threads);
  }
  const Index count = std::ssize(beam.live());
  py::array_t<int32_t> live({Index{3}, count});
  int32_t* cell = live.mutable_data();
  for (const Beam::Hypothesis& one : beam.live()) {
    cell[0] = one.sentence, cell[count] = one.token, cell[2 * count] = one.parent;
    ++cell;
  }
  return live;
}

py::list finished(const Beam& beam) {
  py::list sentences;
  for (const auto& own : beam.finished()) {
    py::list outputs;
    for (const Beam::Finished& one : own) outputs.append(py::make_tuple(one.tokens, one.score));
    sentences.append(outputs);
  }
  return sentences;
}

}  // namespace

void bind_beam(py::module_& module) {
  py::class_<Beam>(module, "Beam")
      .def(py::init([](std::vector<int32_t> limits, Index width) {
             require(width > 0 && std::ranges::all_of(limits, [](int32_t n) { return n > 0; }),
                     "the width and the limits", "must be positive");
             return Beam(std::move(limits), width);
           }),
           "limits"_a, "width"_a)
      .def("advance", &advance, "logits"_a, "threads"_a)
      .def("finished", &finished);
}

}  // namespace glassrnn
