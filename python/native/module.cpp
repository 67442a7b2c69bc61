#include <perfsym/perfsym.h>

#include "base/error.h"
#include "objects.h"

namespace perfsym::core::py {

Object type_named(const char* name) {
  return Object(PyObject_GetAttrString(Object(PyImport_ImportModule("perfsym._types")).get(), name));
}

PyObject* raise_caught() noexcept try {
  try {
    throw;
  } catch (const Raised&) {
    return nullptr;
  } catch (const FileError& error) {
    PyErr_SetObject(PyExc_OSError, tuple(error.code(), error.what()).get());
  } catch (const std::invalid_argument& error) {
    PyErr_SetObject(PyExc_ValueError, from(error.what()).get());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetObject(type_named("Error").get(), from(error.what()).get());
  }
  return nullptr;
} catch (const Raised&) {
  return nullptr;
}

}  // namespace perfsym::core::py

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp): Python looks
// for this name
PyMODINIT_FUNC PyInit__native() try {
  using namespace perfsym::core::py;
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "perfsym._native", nullptr, -1};
  Object module(PyModule_Create(&definition));
  check(PyModule_AddStringConstant(module.get(), "__version__", perfsym_version()));
  add_library(module.get());
  add_script_run(module.get());
  return module.release();
} catch (...) {
  return perfsym::core::py::raise_caught();
}
