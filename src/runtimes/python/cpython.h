#pragma once

#include "runtimes/interpreter.h"
#include "runtimes/python/layout.h"

namespace perfsym::core {

/// `runtime` is the address of its state.
std::unique_ptr<Interpreter> make_cpython(const PythonLayout& layout, std::uint64_t runtime);

}  // namespace perfsym::core
