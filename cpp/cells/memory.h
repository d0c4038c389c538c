// Addressing, reading and writing a Neural Turing Machine's memory (Graves et al. 2014).
#pragma once
#include "kernels/distribution.h"
#include "kernels/rows.h"

namespace glassrnn::GLASSRNN_ISA {

constexpr float kControlLimit = 20, kCosineGuard = 1e-8f, kLogGuard = 1e-12f, kNormGuard = 1e-30f;

// For positive normal numbers: x = 2^e m with m near 1, and ln m = 2 atanh((m - 1) / (m + 1)).
GLASSRNN_INLINE Floats logarithm(Floats x) {
  const Ints exponent = (Ints(x) - 0x3f3504f3) >> 23;
  const Floats m = Floats(Ints(x) - exponent * (1 << 23)), z = (m - 1.0f) / (m + 1.0f);
  Floats series = multiply_add(z * z, splat(2.0f / 7), splat(2.0f / 5));
  series = multiply_add(z * z, series, splat(2.0f / 3));
  series = multiply_add(z * z, series, splat(2.0f));
  return multiply_add(__builtin_convertvector(exponent, Floats), splat(1 / kLog2E), z * series);
}

// to[i] = back * from[i + 1] + stay * from[i] + on * from[i - 1], round the ring.
inline void shift(const float* from, float back, float stay, float on, float* to, Index rows) {
  for_each_vector(rows - 2, [&](auto at) GLASSRNN_LAMBDA {
    at.put(to + 1, at(from + 2) * back + at(from + 1) * stay + at(from) * on);
  });
  to[0] = from[1] * back + from[0] * stay + from[rows - 1] * on;
  to[rows - 1] = from[0] * back + from[rows - 1] * stay + from[rows - 2] * on;
}

// Where things lie in a step's controls and tape.
struct MemoryLayout {
  Index rows, width;

  GLASSRNN_INLINE Index key(int head) const { return head * (width + kHeadControls); }
  GLASSRNN_INLINE Index scalars(int head) const { return key(head) + width; }
  GLASSRNN_INLINE Index erase() const { return key(2); }
  GLASSRNN_INLINE Index add() const { return erase() + width; }
  GLASSRNN_INLINE Index controls() const { return add() + width; }
  GLASSRNN_INLINE Index norms() const { return round_up(controls(), 16); }
  GLASSRNN_INLINE Index slot(int head, int which) const {
    return norms() + (1 + head * kHeadSlots + which) * rows;
  }
};

inline Index memory_tape_size(Index rows, Index width) {
  return MemoryLayout{rows, width}.slot(2, 0);
}

GLASSRNN_INLINE float clip(float x) { return minimum(maximum(x, -kControlLimit), kControlLimit); }
GLASSRNN_INLINE float logistic(float x) { return 1 / (1 + __builtin_expf(-clip(x))); }
GLASSRNN_INLINE float softplus(float x) { return __builtin_logf(1 + __builtin_expf(clip(x))); }

// tanh and the sigmoid are flat past the limit, so the vectors need no clipping.
inline void activate_controls(const MemoryLayout& where, const float* raw, float* to) {
  for_each_vector(where.width, [&](auto at) GLASSRNN_LAMBDA {
    const Index squashed[] = {where.key(0), where.key(1), where.add()};
    for (const Index start : squashed) at.put(to + start, tanh<false>(at(raw + start)));
    at.put(to + where.erase(), sigmoid<false>(at(raw + where.erase())));
  });
  for (int head = 0; head < 2; ++head) {
    const float* x = raw + where.scalars(head);
    float* y = to + where.scalars(head);
    y[kStrength] = softplus(x[kStrength]);
    y[kGate] = logistic(x[kGate]);
    y[kSharpness] = 1 + softplus(x[kSharpness]);
    float sum = 0;
    for (int s = kShiftBack; s <= kShiftOn; ++s) sum += y[s] = __builtin_expf(clip(x[s]));
    for (int s = kShiftBack; s <= kShiftOn; ++s) y[s] /= sum;
  }
}

// Turns the activated controls' gradients into the raw ones', in place.
inline void activate_controls_backward(const MemoryLayout& where, const float* raw,
                                       const float* active, float* d) {
  for_each_vector(where.width, [&](auto at) GLASSRNN_LAMBDA {
    const Index squashed[] = {where.key(0), where.key(1), where.add()}, erase = where.erase();
    for (const Index start : squashed)
      at.put(d + start, at(d + start) * tanh_slope(at(active + start)));
    at.put(d + erase, at(d + erase) * sigmoid_slope(at(active + erase)));
  });
  for (int head = 0; head < 2; ++head) {
    const float *x = raw + where.scalars(head), *y = active + where.scalars(head);
    float* dy = d + where.scalars(head);
    dy[kStrength] *= logistic(x[kStrength]);
    dy[kGate] *= y[kGate] * (1 - y[kGate]);
    dy[kSharpness] *= logistic(x[kSharpness]);
    float mean = 0;
    for (int s = kShiftBack; s <= kShiftOn; ++s) mean += dy[s] * y[s];
    for (int s = kShiftBack; s <= kShiftOn; ++s) dy[s] = y[s] * (dy[s] - mean);
    for (int c = 0; c < kHeadControls; ++c)
      if (clip(x[c]) != x[c]) dy[c] = 0;
  }
}

struct Head {
  Index rows;
  const float *key, *control, *norms, *previous;
  float *weights, *slots;
  float key_norm;

  GLASSRNN_INLINE Head(const MemoryStep& step, const MemoryLayout& where, int head)
      : rows(step.rows),
        key(step.tape + where.key(head)),
        control(step.tape + where.scalars(head)),
        norms(step.tape + where.norms()),
        previous(step.weights + head * rows),
        weights(step.next_weights + head * rows),
        slots(step.tape + where.slot(head, 0)),
        key_norm(__builtin_sqrtf(dot(key, key, step.width) + kNormGuard)) {}

  GLASSRNN_INLINE float* slot(int which) const { return slots + which * rows; }
  template <class At>
  GLASSRNN_INLINE Floats cosine_divisor(At at) const {
    return multiply_add(at(norms), splat(key_norm), splat(kCosineGuard));
  }
};

// From the cosines to the head's weights: by content, gated, shifted and sharpened.
inline void address(const Head& head) {
  const Index rows = head.rows;
  const float *control = head.control, gate = control[kGate];
  softmax(head.slot(kCosine), control[kStrength], head.slot(kByContent), rows);
  for_each_vector(rows, [&](auto at) GLASSRNN_LAMBDA {
    at.put(head.slot(kGated), at(head.slot(kByContent)) * gate + at(head.previous) * (1 - gate));
  });
  shift(head.slot(kGated), control[kShiftBack], control[kStay], control[kShiftOn],
        head.slot(kShifted), rows);
  for_each_vector(rows, [&](auto at) GLASSRNN_LAMBDA {
    at.put(head.slot(kLogShifted), logarithm(at(head.slot(kShifted)) + kLogGuard));
  });
  softmax(head.slot(kLogShifted), control[kSharpness], head.weights, rows);
}

// For weights = softmax(scale * logits): turns d from the weights' gradient into the logits',
// and returns the scale's.
inline float softmax_backward(const float* logits, float scale, const float* weights, float* d,
                              Index rows) {
  const float mean = dot(weights, d, rows);
  Floats d_scale{};
  for_each_vector(rows, [&](auto at) GLASSRNN_LAMBDA {
    const Floats d_scaled = at(weights) * (at(d) - mean);
    d_scale = multiply_add(d_scaled, at(logits), d_scale);
    at.put(d, d_scaled * scale);
  });
  return sum_lanes(d_scale);
}

// Turns d_weights into the previous weights' gradient, and fills d_cosine and d_control.
inline void address_backward(const Head& head, float* d_weights, float* d_cosine, float* d_control,
                             float* d_gated) {
  const Index rows = head.rows, last = rows - 1;
  const float *control = head.control, *gated = head.slot(kGated), gate = control[kGate];
  float* d = d_weights;
  d_control[kSharpness] =
      softmax_backward(head.slot(kLogShifted), control[kSharpness], head.weights, d, rows);
  for_each_vector(rows, [&](auto at) GLASSRNN_LAMBDA {
    at.put(d, at(d) / (at(head.slot(kShifted)) + kLogGuard));
  });
  d_control[kShiftBack] = dot(d, gated + 1, last) + d[last] * gated[0];
  d_control[kStay] = dot(d, gated, rows);
  d_control[kShiftOn] = dot(d + 1, gated, last) + d[0] * gated[last];
  shift(d, control[kShiftOn], control[kStay], control[kShiftBack], d_gated, rows);
  Floats d_gate{};
  for_each_vector(rows, [&](auto at) GLASSRNN_LAMBDA {
    d_gate = multiply_add(at(d_gated), at(head.slot(kByContent)) - at(head.previous), d_gate);
    at.put(d_cosine, at(d_gated) * gate);
    at.put(d_weights, at(d_gated) * (1 - gate));
  });
  d_control[kGate] = sum_lanes(d_gate);
  d_control[kStrength] = softmax_backward(head.slot(kCosine), control[kStrength],
                                          head.slot(kByContent), d_cosine, rows);
}

inline void memory_forward(const MemoryForward& step) {
  const Index rows = step.rows, width = step.width;
  const MemoryLayout where{rows, width};
  activate_controls(where, step.controls, step.tape);
  const Head reader(step, where, 0), writer(step, where, 1);
  for_each_vector(rows, [&](auto at) GLASSRNN_LAMBDA {
    Floats squares = splat(kNormGuard), to_read{}, to_write{};
    for (Index j = 0; j < width; ++j) {
      const Floats m = at(step.memory + j * rows);
      squares = multiply_add(m, m, squares);
      to_read = multiply_add(m, splat(reader.key[j]), to_read);
      to_write = multiply_add(m, splat(writer.key[j]), to_write);
    }
    at.put(step.tape + where.norms(), square_root(squares));
    at.put(reader.slot(kCosine), to_read / reader.cosine_divisor(at));
    at.put(writer.slot(kCosine), to_write / writer.cosine_divisor(at));
  });
  address(reader);
  address(writer);
  for (Index j = 0; j < width; ++j) {
    const Floats keep = splat(-step.tape[where.erase() + j]);
    const Floats add = splat(step.tape[where.add() + j]);
    const float* column = step.memory + j * rows;
    float* next_column = step.next_memory + j * rows;
    Floats read{};
    for_each_vector(rows, [&](auto at) GLASSRNN_LAMBDA {
      const Floats m = at(column);
      read = multiply_add(m, at(reader.weights), read);
      at.put(next_column, multiply_add(at(writer.weights), multiply_add(m, keep, add), m));
    });
    step.read[j] = sum_lanes(read);
  }
}

inline void read_and_write_backward(const MemoryBackward& step, const MemoryLayout& where) {
  const Index rows = step.rows;
  const float *reading = step.next_weights, *writing = reading + rows;
  float *d_reading = step.d_weights, *d_writing = d_reading + rows;
  for (Index j = 0; j < step.width; ++j) {
    const Floats keep = splat(-step.tape[where.erase() + j]), d_read = splat(step.d_read[j]);
    const Floats add = splat(step.tape[where.add() + j]);
    const float* column = step.memory + j * rows;
    float* d_column = step.d_memory + j * rows;
    Floats d_keep{}, d_add{};
    for_each_vector(rows, [&](auto at) GLASSRNN_LAMBDA {
      const Floats m = at(column), d = at(d_column), d_written = d * at(writing);
      d_add += d_written;
      d_keep = multiply_add(d_written, m, d_keep);
      at.put(d_writing, multiply_add(d, multiply_add(m, keep, add), at(d_writing)));
      at.put(d_reading, multiply_add(m, d_read, at(d_reading)));
      at.put(d_column, multiply_add(at(reading), d_read, multiply_add(d_written, keep, d)));
    });
    step.d_controls[where.erase() + j] = -sum_lanes(d_keep);
    step.d_controls[where.add() + j] = sum_lanes(d_add);
  }
}

inline void memory_backward(const MemoryBackward& step) {
  const Index rows = step.rows;
  const MemoryLayout where{rows, step.width};
  read_and_write_backward(step, where);

  // cosine = product / (row norm * key norm + guard). A norm's gradient is kept over the norm,
  // which makes it the factor of the vector that was measured.
  const Head heads[] = {{step, where, 0}, {step, where, 1}};
  float *d_products[] = {step.scratch, step.scratch + rows}, *d_norms = step.scratch + 2 * rows;
  float d_key_norms[2];
  copy_row(d_norms, nullptr, rows);
  for (int h = 0; h < 2; ++h) {
    const Head& head = heads[h];
    address_backward(head, step.d_weights + h * rows, d_products[h],
                     step.d_controls + where.scalars(h), step.scratch + 3 * rows);
    Floats d_key_norm{};
    for_each_vector(rows, [&](auto at) GLASSRNN_LAMBDA {
      const Floats d_product = at(d_products[h]) / head.cosine_divisor(at);
      const Floats d_divisor = -d_product * at(head.slot(kCosine));
      at.put(d_products[h], d_product);
      at.put(d_norms, at(d_norms) + d_divisor * head.key_norm / at(head.norms));
      d_key_norm = multiply_add(d_divisor, at(head.norms), d_key_norm);
    });
    d_key_norms[h] = sum_lanes(d_key_norm) / head.key_norm;
  }
  for (Index j = 0; j < step.width; ++j) {
    const Floats keys[] = {splat(heads[0].key[j]), splat(heads[1].key[j])};
    const float* column = step.memory + j * rows;
    float* d_column = step.d_memory + j * rows;
    Floats d_keys[2] = {};
    for_each_vector(rows, [&](auto at) GLASSRNN_LAMBDA {
      const Floats m = at(column);
      Floats d = multiply_add(at(d_norms), m, at(d_column));
      for (int h = 0; h < 2; ++h) {
        d = multiply_add(at(d_products[h]), keys[h], d);
        d_keys[h] = multiply_add(at(d_products[h]), m, d_keys[h]);
      }
      at.put(d_column, d);
    });
    for (int h = 0; h < 2; ++h)
      step.d_controls[where.key(h) + j] = sum_lanes(d_keys[h]) + d_key_norms[h] * heads[h].key[j];
  }
  activate_controls_backward(where, step.controls, step.tape, step.d_controls);
}

}  // namespace glassrnn::GLASSRNN_ISA
