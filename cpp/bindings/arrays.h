// Checked views of NumPy arrays. Nothing is converted here: Python hands over the right types.
#pragma once
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <string>

#include "runtime/buffer.h"

namespace glassrnn {

namespace py = pybind11;
using namespace py::literals;

template <class T>
using Contiguous = py::array_t<T, py::array::c_style>;

constexpr Index kAnySize = -1;

inline void require(bool holds, const char* name, const char* problem) {
  if (!holds) throw py::value_error(std::string(name) + " " + problem);
}

inline void require_size(Index found, Index expected, const char* name, const char* unit) {
  if (expected != kAnySize && found != expected)
    throw py::value_error(std::string(name) + " has " + std::to_string(found) + " " + unit +
                          ", expected " + std::to_string(expected));
}

inline ConstRows read_rows(const py::array& array, const char* name, Index rows = kAnySize,
                           Index columns = kAnySize) {
  require(py::isinstance<py::array_t<float>>(array) && array.ndim() == 2, name,
          "must be a 2-D float32 array");
  require_size(array.shape(0), rows, name, "rows");
  require_size(array.shape(1), columns, name, "columns");
  constexpr Index kItem = sizeof(float);
  const bool contiguous = array.size() == 0 || array.shape(1) == 1 || array.strides(1) == kItem;
  require(contiguous && array.strides(0) % kItem == 0 && uintptr_t(array.data()) % kItem == 0, name,
          "must have contiguous, aligned rows");
  return {static_cast<const float*>(array.data()), array.strides(0) / kItem};
}

inline Rows write_rows(py::array& array, const char* name, Index rows = kAnySize,
                       Index columns = kAnySize) {
  const Index stride = read_rows(array, name, rows, columns).stride;
  return {static_cast<float*>(array.mutable_data()), stride};
}

template <class T>
const T* read_values(const py::array& array, const char* name, Index count = kAnySize) {
  require(py::isinstance<Contiguous<T>>(array) && uintptr_t(array.data()) % alignof(T) == 0, name,
          "has the wrong dtype or is not contiguous");
  require_size(array.size(), count, name, "values");
  return static_cast<const T*>(array.data());
}

template <class T>
T* write_values(py::array& array, const char* name, Index count = kAnySize) {
  read_values<T>(array, name, count);
  return static_cast<T*>(array.mutable_data());
}

template <class T>
std::vector<T> copy_values(const py::array& array, const char* name) {
  const T* values = read_values<T>(array, name);
  return {values, values + array.size()};
}

inline const int32_t* read_ids(const py::array& array, const char* name, Index count, Index limit,
                               Index lowest = 0) {
  const int32_t* ids = read_values<int32_t>(array, name, count);
  for (Index i = 0, size = array.size(); i < size; ++i)
    if (ids[i] < lowest || ids[i] >= limit)
      throw py::value_error(std::string(name) + " holds " + std::to_string(ids[i]) +
                            ", outside 0 to " + std::to_string(limit - 1));
  return ids;
}

// An uninitialised array in recycled memory.
inline py::array new_array(std::vector<Index> shape) {
  Index count = 1;
  for (const Index size : shape)
    require(size >= 0 && !__builtin_mul_overflow(count, size, &count) && count < Index{1} << 48,
            "the shape", "is negative or too large");
  auto owner = std::make_unique<Buffer<float>>(allocate<float>(count));
  float* data = owner->get();
  const py::capsule capsule(owner.get(), [](void* p) { delete static_cast<Buffer<float>*>(p); });
  owner.release();
  return py::array_t<float>(std::move(shape), data, capsule);
}

void bind_matrix(py::module_&);
void bind_distribution(py::module_&);
void bind_memory(py::module_&);
void bind_ngram(py::module_&);
void bind_recurrent(py::module_&);
void bind_pyramid(py::module_&);
void bind_decoder(py::module_&);
void bind_beam(py::module_&);
void bind_training(py::module_&);
void bind_histogram(py::module_&);
void bind_text(py::module_&);

}  // namespace glassrnn
