// One query's look at one sentence. Plain data, like kernels/api.h.
#pragma once
#include "kernels/matrix_view.h"

namespace glassrnn {

// weights = softmax over j of scorer . tanh(query + keys[j])
struct AttentionStep {
  Index length, key_width, value_width;
  ConstRows keys, values;
  const float *query, *scorer;
  float* weights;
  bool rough;
};

struct AttentionForward : AttentionStep {
  float* mix;  // += weights @ values
};

// The values' gradient is one product over all steps, which is left to the caller.
struct AttentionBackward : AttentionStep {
  const float* d_mix;
  float* d_query;
  Rows d_keys;      // +=
  float* d_scorer;  // +=
  float* scratch;   // length floats
};

}  // namespace glassrnn
