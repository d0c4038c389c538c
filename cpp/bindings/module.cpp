#include "bindings/arrays.h"
#include "runtime/dispatch.h"

using namespace glassrnn;

PYBIND11_MODULE(_core, module) {
  module.def("isa", [] { return kernels().name; });
  module.def("has_bfloat16", [] { return kernels().has_bfloat16; });
  module.def("supported_isas", [] {
    std::vector<std::string> names;
    for (const Kernels* set : supported_kernels()) names.emplace_back(set->name);
    return names;
  });
  module.def("empty", &new_array, "shape"_a);
  bind_matrix(module);
  bind_distribution(module);
  bind_memory(module);
  bind_ngram(module);
  bind_recurrent(module);
  bind_pyramid(module);
  bind_decoder(module);
  bind_beam(module);
  bind_training(module);
  bind_histogram(module);
  bind_text(module);
}
