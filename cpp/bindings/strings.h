// str to code points and back. pybind11's own conversion goes through UTF-32, which refuses lone
// surrogates and drops a leading byte-order mark.
#pragma once
#include "bindings/arrays.h"

namespace glassrnn {

inline void append_code_points(py::handle text, std::u32string& to) {
  if (!PyUnicode_Check(text.ptr()))
    throw py::type_error(std::string("expected str, got ") + Py_TYPE(text.ptr())->tp_name);
  const size_t start = to.size();
  const Py_ssize_t length = PyUnicode_GetLength(text.ptr());
  to.resize(start + size_t(length));
  if (!PyUnicode_AsUCS4(text.ptr(), reinterpret_cast<Py_UCS4*>(to.data() + start), length, 0))
    throw py::error_already_set();
}

inline std::u32string code_points(py::handle text) {
  std::u32string points;
  append_code_points(text, points);
  return points;
}

inline py::str to_str(std::u32string_view text) {
  PyObject* made = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, text.data(), std::ssize(text));
  if (!made) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(made);
}

}  // namespace glassrnn
