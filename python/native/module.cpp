#include "base/error.h"
#include "build_config.h"
#include "texts.h"

PYBIND11_MODULE(_native, module) {  // NOLINT
  using namespace perfsym::core;
  static const py::handle error_class = py::exception<Error>(module, "Error").release();
  error_class.attr("__module__") = "perfsym";
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const FileError& error) {
      PyErr_SetObject(PyExc_OSError, py::make_tuple(error.code(), python_text(error.what())).ptr());
    } catch (const Error& error) {
      PyErr_SetObject(error_class.ptr(), python_text(error.what()).ptr());
    }
  });
  module.attr("__version__") = PERFSYM_VERSION;
  define_library(module);
  define_script_run(module);
}
