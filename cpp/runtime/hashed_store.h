// A read-only map from well-mixed hashes to small values: one cache miss a look-up.
#pragma once
#include <algorithm>

#include "runtime/buffer.h"
#include "runtime/interrupt.h"

namespace glassrnn {

// MurmurHash3's finalizer. Model files hold its results, so it must never change.
constexpr uint64_t mix_bits(uint64_t x) {
  x = (x ^ (x >> 33)) * 0xff51afd7ed558ccdULL;
  x = (x ^ (x >> 33)) * 0xc4ceb9fe1a85ec53ULL;
  return x ^ (x >> 33);
}

// Key 0 marks an empty slot and is never found. Sorted keys fill the table in one pass.
template <class Key, class Value>
class HashedStore {
 public:
  HashedStore(const Key* keys, const Value* values, Index count)
      : size_(count + count / 2 + 1), slots_(allocate<Slot>(size_)) {
    in_stretches(size_, 1, double(size_), [&](Index begin, Index end) {
      std::fill(slots_.get() + begin, slots_.get() + end, Slot{});
    });
    in_stretches(count, 1, double(count) * 5, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) slots_[probe(keys[i])] = {keys[i], values[i]};
    });
  }

  void prefetch(Key key) const { __builtin_prefetch(&slots_[home(key)]); }

  const Value* find(Key key) const {
    const Slot& slot = slots_[probe(key)];
    return slot.key ? &slot.value : nullptr;
  }

 private:
  struct Slot {
    Key key;
    Value value;
  };

  Index home(Key key) const {
    return Index(uint64_t(key >> (8 * sizeof(Key) - 32)) * uint64_t(size_) >> 32);
  }
  Index probe(Key key) const {
    Index at = home(key);
    while (slots_[at].key && slots_[at].key != key) at = at + 1 < size_ ? at + 1 : 0;
    return at;
  }

  Index size_;
  Buffer<Slot> slots_;
};

}  // namespace glassrnn
