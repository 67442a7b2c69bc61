#pragma once

#include <pybind11/pybind11.h>

#include <string_view>

#include "base/hash_map.h"

namespace perfsym::core {

namespace py = pybind11;

/// Bytes that are not UTF-8 survive, as in os.fsdecode.
inline py::object python_text(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(decoded);
}

/// Makes one Python string for each text that never moves.
class TextCache {
 public:
  py::object of(std::string_view text) {
    py::object& known = texts_[{text.data(), text.size()}];
    if (!known) known = python_text(text);
    return known;
  }
  py::object or_none(std::string_view text) { return text.empty() ? py::none() : of(text); }

 private:
  HashMap<std::pair<const char*, std::size_t>, py::object> texts_;
};

void define_library(py::module_& module);
void define_script_run(py::module_& module);

}  // namespace perfsym::core
