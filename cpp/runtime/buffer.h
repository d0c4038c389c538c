// Uninitialised, cache-line-aligned memory. Each thread keeps what it frees for its next call,
// because faulting in fresh pages costs as much as the arithmetic done on them.
#pragma once
#include <memory>

#include "kernels/api.h"

namespace glassrnn {

struct Recycle {
  size_t bytes;
  void operator()(void* memory) const;
};

template <class T>
using Buffer = std::unique_ptr<T[], Recycle>;

Buffer<char> allocate_bytes(size_t bytes);

template <class T>
Buffer<T> allocate(Index count) {
  Buffer<char> bytes = allocate_bytes(size_t(count) * sizeof(T));
  const Recycle recycle = bytes.get_deleter();
  return Buffer<T>(reinterpret_cast<T*>(bytes.release()), recycle);
}

}  // namespace glassrnn
