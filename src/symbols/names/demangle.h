#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace perfsym::core {

enum class NameStyle : std::uint8_t { as_stored, short_form, with_parameters };

/// A C++, Rust, D, Java or OCaml name as people read it. Other names, and those over the limits, stay as they are. In
/// all styles a symbol version such as @@GLIBC_2.34 is dropped.
std::string readable_name(std::string_view name, NameStyle style);

/// The stored name of the function that this is a clone or a cold part of, or that a JIT has compiled at one of its
/// tiers. Any other name stays as it is.
std::string original_function(std::string_view name);
/// Whether it is a local copy of a C++ function of which the language allows only one definition.
bool is_clone_of_global(std::string_view name);

/// A readable name without the numbers that a JVM gives out anew in each run, and with the suffix that tells an OpenMP
/// region from its function.
std::string lasting_name(std::string_view readable, std::string_view stored);

/// The parts of names such as "py::main:/src/app.py" and "JS:main /src/app.js:3:1".
struct SourceInName {
  std::string_view function;  ///< Up to the file.
  std::string file;
  std::uint32_t line = 0;
};
SourceInName source_in_name(std::string_view name);

}  // namespace perfsym::core
