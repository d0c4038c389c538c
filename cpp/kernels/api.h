// What every instruction set provides. Plain data only: this header is compiled with each set's
// flags, so any function here must be always_inline and leave no symbol behind.
#pragma once
#include <stdint.h>

#include "cells/attention_step.h"
#include "cells/memory_step.h"
#include "cells/merge_step.h"
#include "kernels/matrix_view.h"

namespace glassrnn {

// Products work on 32-bit words: one float32, two bfloat16 or four int8 values.
enum class Precision { float32, bfloat16, int8 };
using Word32 = int32_t;

GLASSRNN_INLINE constexpr Index words_for(Precision precision, Index values) {
  return divide_up(values, Index{1} << int(precision));
}

// Rows that a product encodes at once. Its scratch holds each with a cache line for its scale.
constexpr Index kBlockRows = 96;
GLASSRNN_INLINE constexpr Index encoded_stride(Index words) { return round_up(words, 16) + 16; }

// Weights as [panel][word of the inputs][column of the panel], panel_columns wide.
struct Packed {
  Precision precision;
  Index inputs, outputs;
  Word32* words;
  float* scales;     // int8: a weight is its byte times its column's scale
  int32_t* offsets;  // int8: cancels the offset that makes x86's input bytes unsigned
};

// output (+)= input @ weights + bias, for the columns of panels [first_panel, last_panel).
struct Product {
  const Packed* weights;
  Index first_panel, last_panel;
  Index rows;
  ConstRows input;
  const Index* input_rows;  // which row of input each row reads; null for all, in order
  Rows output;
  const float* bias;  // may be null
  bool accumulate;
  bool unit_range;        // inputs lie within [-1, 1], so int8 need not look for each row's range
  bool last_panel_first;  // alternate this between calls to start on what is still in cache
  const char* const* wanted;  // starts of panel-wide pieces of memory to fetch meanwhile
  Index wanted_count;
  Word32* scratch;  // min(rows, kBlockRows) * encoded_stride words, 64-byte aligned
};

// gradient[outputs, inputs] += d_output[rows, outputs].T @ input[rows, inputs].
constexpr Index kOuterWords = 192;
struct Outer {
  Precision precision;  // float32 or bfloat16
  Index rows, outputs, inputs;
  ConstRows d_output, input;
  Rows gradient;
  float* bias_gradient;  // += column sums of d_output; may be null
  Word32* scratch;       // kOuterWords * (inputs rounded up to panels, plus one panel) words
};

// Gates follow PyTorch's order: i, f, g, o for the LSTM and r, z, n for both GRUs.
enum class Cell { lstm, gru, gru_reset_before, tanh, relu };

// A step is one product for each stage, each over the next stage_gates gates.
struct CellShape {
  int gates, stages, stage_gates[2];
  int tape_slots;        // hidden-sized records of a step; slot s is the operand of stage s
  bool has_memory;       // carries a second state vector, the LSTM's cell
  bool splits_gradient;  // the recurrent product's gradient differs from the input's
};

// Step t of a sequence is row start + t * step_rows; its state is row `state`.
struct Sequence {
  Index start, length, state;
};

// One direction of one layer over a group of sequences, sorted longest first.
struct Sweep {
  Cell cell;
  Index hidden;
  bool reverse;
  const Sequence* sequences;
  Index count, step_rows;
  const Packed* weights[2];  // one for each stage; transposed when going backward
  Rows tape;                 // [rows, tape_slots * hidden]; optional going forward
  Rows state, memory;        // [sequences, hidden], read and then updated; null stands for zeros
  float* scratch;            // count * (gates + 2) * hidden floats, rows rounded up to 16
  Word32* product_scratch;
  const char** wanted_scratch;  // count * wanted_pieces entries
  // Asked after every `patience` steps, unless that is 0; true abandons the sweep.
  Index patience;
  bool (*interrupted)(void* context);
  void* context;
};

// An upper bound on the pieces that one row's tape, output and gradients take.
GLASSRNN_INLINE constexpr Index wanted_pieces(const CellShape& shape, Index hidden) {
  return (shape.tape_slots + shape.gates + 1) * divide_up(hidden, 8);
}

struct ForwardSweep : Sweep {
  ConstRows projected;  // input @ weight_ih.T + bias_ih, for each row or for each id
  const int32_t* ids;   // null unless the input is one-hot
  const float* bias;    // bias_hh
  Rows output;
};

// Here state and memory hold gradients: of the final state before, of the initial state after.
struct BackwardSweep : Sweep {
  ConstRows d_output;
  Rows d_projected, d_recurrent;  // [rows, gates * hidden]; the same unless splits_gradient
  Index* row_scratch;             // count entries
};

struct SoftmaxTotals {
  double loss;
  Index errors;
};

struct AdamStep {
  float gradient_scale, beta1, beta2, step_size, epsilon, keep;
};

// Some rows of a matrix whose columns are neurons.
struct Selection {
  ConstRows values;
  const int32_t* chosen;  // null for the first `rows`, in order
  Index rows, columns;
};

// Adds to counts[columns, bins]. A column's equal bins run from its low to its high.
struct Binning {
  Selection from;
  const float *low, *high;
  Index bins;
  uint16_t* counts;  // the caller empties them before they can wrap
};

struct Kernels {
  const char* name;
  Index panel_columns;
  bool has_bfloat16;

  // source is [outputs, inputs], or [inputs, outputs] if transposed (never with int8).
  // scratch is one encoded row.
  void (*pack)(const Packed&, ConstRows source, bool transposed, Index panel, Word32* scratch);
  void (*multiply)(const Product&);
  void (*add_outer)(const Outer&);
  // Runs the product's inner loop on data in L1 and returns the multiply-adds done.
  double (*spin_product)(Precision, Index repeats);

  CellShape (*cell_shape)(Cell);
  void (*sweep_forward)(const ForwardSweep&);
  void (*sweep_backward)(const BackwardSweep&);

  Index (*memory_tape_size)(Index rows, Index width);
  void (*memory_forward)(const MemoryForward&);
  void (*memory_backward)(const MemoryBackward&);

  void (*attention_forward)(const AttentionForward&);
  void (*attention_backward)(const AttentionBackward&);
  void (*merge_forward)(const MergeStep&);
  void (*merge_backward)(const MergeBackward&);

  // Which values are dropped follows from their numbers, which count up from `first`.
  void (*dropout)(const float* from, float* to, Index count, uint32_t first, float rate);
  void (*log_softmax)(float* logits, Index count);
  float (*log_sum_exp)(const float* logits, Index count);
  // The index of the first value over `floor`, or `count`.
  Index (*first_above)(const float* values, Index count, float floor);
  // The index at which softmax(scale * logits), summed from the left, passes `uniform`.
  Index (*draw)(const float* logits, Index count, float scale, double uniform);

  // rough trades accuracy (about 1e-3) for speed, which suits int8 and bfloat16.
  void (*apply_tanh)(Rows values, Index rows, Index columns, bool rough);
  // to[to_ids[r]] += from[from_ids[r]]; null ids stand for r itself.
  void (*add_rows)(Rows to, const int32_t* to_ids, ConstRows from, const int32_t* from_ids,
                   Index rows, Index columns);
  // d_input = d_output * (1 - output^2)
  void (*tanh_backward)(ConstRows output, ConstRows d_output, Rows d_input, Index rows,
                        Index columns);
  // Replaces logits by scale times the loss's gradient. A negative target is left out.
  // The gradient, but not the loss, has the share `smoothing` of each target spread over all.
  SoftmaxTotals (*softmax_loss)(Rows logits, const int32_t* targets, Index rows, Index columns,
                                float scale, float smoothing);
  double (*sum_squares)(const float* values, Index count);
  // Also zeroes the gradient.
  void (*adam)(const AdamStep&, float* value, float* gradient, float* mean, float* variance,
               Index count);

  // A value that is not finite makes its column's low NaN for good.
  void (*widen_range)(const Selection&, float* low, float* high);
  void (*count_bins)(const Binning&);
  // Counts must be below 2^31.
  float (*squared_hellinger)(const uint32_t* a, const uint32_t* b, Index bins, float a_total,
                             float b_total);
};

}  // namespace glassrnn
