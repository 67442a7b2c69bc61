#pragma once

#include <string_view>

namespace perfsym::core {

/// How to get names and stacks from a runtime that generates code.
struct Runtime {
  /// The one that a file belongs to, or null.
  static const Runtime* of_file(std::string_view path);

  std::string_view file;  ///< How the name of its library or program starts, without "lib".
  std::string_view for_names;
  std::string_view for_stacks;
};

}  // namespace perfsym::core
