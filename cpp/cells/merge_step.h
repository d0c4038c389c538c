// One node of the gated recursive convolutional network. Plain data, like kernels/api.h.
#pragma once
#include "kernels/matrix_view.h"

namespace glassrnn {

// A node's product gives its candidate, `hidden` wide, and then these.
enum MergeGate { kMergeBoth, kTakeLeft, kTakeRight, kMergeGates };

struct MergeStep {
  Index hidden;
  const float* children;  // the left one, then the right one
  float* product;         // the forward pass turns the gates' logits into their weights
  float* copies[2];       // of the node, or of its gradient, for its two parents; one may be null
};

struct MergeBackward : MergeStep {
  float* d_children;  // only what bypasses the product
  float* d_product;
};

}  // namespace glassrnn
