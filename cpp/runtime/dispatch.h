#pragma once
#include <vector>

#include "kernels/api.h"

namespace glassrnn {

// The kernel sets that this CPU can run, slowest first.
std::vector<const Kernels*> supported_kernels();

// The fastest of them, or the one that GLASSRNN_ISA names. Throws if that one cannot run here.
const Kernels& kernels();

}  // namespace glassrnn
