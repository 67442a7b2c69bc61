#pragma once

#include <Python.h>

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/hash_map.h"

/// Just what the module needs of Python's stable ABI, which pybind11 does not have, and nanobind only from Python 3.12.
namespace perfsym::core::py {

/// Python's exception is set.
struct Raised : std::exception {};

/// A reference. Like those of Python, it is const while what it refers to changes.
class Object {
 public:
  Object() = default;
  /// Takes over a new reference. Throws Raised for null.
  explicit Object(PyObject* fresh) : pointer_(fresh != nullptr ? fresh : throw Raised()) {}
  Object(const Object& other) : pointer_(Py_XNewRef(other.pointer_)) {}
  Object(Object&& other) noexcept : pointer_(other.release()) {}
  Object& operator=(Object other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }
  ~Object() { Py_XDECREF(pointer_); }

  static Object borrowed(PyObject* object) { return Object(Py_XNewRef(object)); }
  explicit operator bool() const { return pointer_ != nullptr; }
  [[nodiscard]] PyObject* get() const { return pointer_; }
  PyObject* release() { return std::exchange(pointer_, nullptr); }

 private:
  PyObject* pointer_ = nullptr;
};

inline void check(int result) {
  if (result < 0) throw Raised();
}

inline Object none() { return Object::borrowed(Py_None); }
inline Object from(Object object) { return object; }
inline Object from(bool value) { return Object::borrowed(value ? Py_True : Py_False); }
template <std::integral Number>
Object from(Number value) {
  return Object(std::is_signed_v<Number> ? PyLong_FromLongLong(static_cast<long long>(value))
                                         : PyLong_FromUnsignedLongLong(value));
}
/// Bytes that are not UTF-8 survive, as in os.fsdecode.
inline Object from(std::string_view text) {
  return Object(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}
inline Object from(const char* text) { return from(std::string_view(text)); }
inline Object from(const std::string& text) { return from(std::string_view(text)); }
inline Object from(Bytes bytes) { return Object(PyBytes_FromStringAndSize(as_text(bytes).data(), std::ssize(bytes))); }
template <class Value>
Object from(const std::optional<Value>& value) {
  return value ? from(*value) : none();
}

template <class... Values>
Object tuple(const Values&... values) {
  return Object(PyTuple_Pack(sizeof...(values), from(values).get()...));
}
inline Object call(const Object& function, const Object& arguments) {
  return Object(PyObject_CallObject(function.get(), arguments.get()));
}

struct List : Object {
  List() : Object(PyList_New(0)) {}
  template <class Value>
  void append(const Value& value) const {
    check(PyList_Append(get(), from(value).get()));
  }
};

struct Dict : Object {
  Dict() : Object(PyDict_New()) {}
  template <class Key, class Value>
  void set(const Key& key, const Value& value) const {
    check(PyDict_SetItem(get(), from(key).get(), from(value).get()));
  }
};

// These throw Raised for an object of another type.

/// Of a bytes object, which may hold a NUL.
inline std::string_view bytes_of(PyObject* object) {
  char* start = nullptr;
  Py_ssize_t size = 0;
  check(PyBytes_AsStringAndSize(object, &start, &size));
  return {start, static_cast<std::size_t>(size)};
}
inline const char* c_string_of(PyObject* object) {
  char* start = nullptr;
  check(PyBytes_AsStringAndSize(object, &start, nullptr));
  return start;
}
inline std::uint64_t number_of(PyObject* object) {
  const std::uint64_t number = PyLong_AsUnsignedLongLong(object);
  check(number == UINT64_MAX && PyErr_Occurred() != nullptr ? -1 : 0);
  return number;
}
inline PyObject* item(PyObject* tuple, Py_ssize_t index) {
  PyObject* found = PyTuple_GetItem(tuple, index);
  return found != nullptr ? found : throw Raised();
}
inline std::vector<PyObject*> items(PyObject* tuple) {
  const Py_ssize_t size = PyTuple_Size(tuple);
  check(size < 0 ? -1 : 0);
  std::vector<PyObject*> all;
  for (Py_ssize_t index = 0; index < size; ++index) all.push_back(item(tuple, index));
  return all;
}

/// Makes one Python string for each text that never moves.
class TextCache {
 public:
  Object of(std::string_view text) {
    Object& known = texts_[{text.data(), text.size()}];
    if (!known) known = from(text);
    return known;
  }
  Object or_none(std::string_view text) { return text.empty() ? none() : of(text); }

 private:
  HashMap<std::pair<const char*, std::size_t>, Object> texts_;
};

/// A member of perfsym._types.
Object type_named(const char* name);
/// Sets the exception of Python that stands for the one in flight, and returns null.
PyObject* raise_caught() noexcept;

/// For a PyMethodDef with METH_VARARGS.
template <Object (*Function)(PyObject* self, PyObject* arguments)>
PyObject* entry(PyObject* self, PyObject* arguments) noexcept try {
  return Function(self, arguments).release();
} catch (...) {
  return raise_caught();
}

void add_library(PyObject* module);
void add_script_run(PyObject* module);

}  // namespace perfsym::core::py
