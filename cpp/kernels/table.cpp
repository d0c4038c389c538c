// Compiled once for each instruction set, with GLASSRNN_ISA as its name and namespace.
#include "cells/attention.h"
#include "cells/driver.h"
#include "cells/memory.h"
#include "cells/merge.h"
#include "kernels/adam.h"
#include "kernels/distribution.h"
#include "kernels/dropout.h"
#include "kernels/histogram.h"
#include "kernels/softmax.h"

#define GLASSRNN_QUOTE(text) #text
#define GLASSRNN_NAME(isa) GLASSRNN_QUOTE(isa)

namespace glassrnn::GLASSRNN_ISA {

extern const Kernels table;
constinit const Kernels table{
    .name = GLASSRNN_NAME(GLASSRNN_ISA),
    .panel_columns = kPanel,
#ifdef GLASSRNN_BFLOAT16
    .has_bfloat16 = true,
#endif
    .pack = pack,
    .multiply = multiply,
    .add_outer = add_outer,
    .spin_product = spin_product,
    .cell_shape = cell_shape,
    .sweep_forward = sweep_forward,
    .sweep_backward = sweep_backward,
    .memory_tape_size = memory_tape_size,
    .memory_forward = memory_forward,
    .memory_backward = memory_backward,
    .attention_forward = attention_forward,
    .attention_backward = attention_backward,
    .merge_forward = merge_forward,
    .merge_backward = merge_backward,
    .dropout = dropout,
    .log_softmax = log_softmax,
    .log_sum_exp = log_sum_exp,
    .first_above = first_above,
    .draw = draw,
    .apply_tanh = apply_tanh,
    .add_rows = add_rows,
    .tanh_backward = tanh_backward,
    .softmax_loss = softmax_loss,
    .sum_squares = sum_squares,
    .adam = adam,
    .widen_range = widen_range,
    .count_bins = count_bins,
    .squared_hellinger = squared_hellinger,
};

}  // namespace glassrnn::GLASSRNN_ISA
