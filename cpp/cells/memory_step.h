// One step of a Neural Turing Machine's memory, for one sequence. Plain data, like kernels/api.h.
#pragma once
#include <stddef.h>

namespace glassrnn {

// The controls are, for the read head and then the write head, a key of `width` values and these
// six; then the erase vector and the add vector.
enum HeadControl { kStrength, kGate, kShiftBack, kStay, kShiftOn, kSharpness, kHeadControls };

// The tape holds the activated controls, each row's norm, and these for each head, `rows` long.
enum HeadSlot { kCosine, kByContent, kGated, kShifted, kLogShifted, kHeadSlots };

// The memory is stored as [width, rows], so that vectors run along the many rows.
struct MemoryStep {
  ptrdiff_t rows, width;
  const float* controls;
  const float* memory;   // before the step
  const float* weights;  // [2, rows], before the step: the read head's, then the write head's
  float* next_weights;
  float* tape;
};

struct MemoryForward : MemoryStep {
  float* next_memory;
  float* read;
};

// d_memory and d_weights go from the gradients after the step to those before it, in place.
struct MemoryBackward : MemoryStep {
  const float* d_read;
  float* d_memory;
  float* d_weights;
  float* d_controls;
  float* scratch;  // 4 * rows
};

}  // namespace glassrnn
