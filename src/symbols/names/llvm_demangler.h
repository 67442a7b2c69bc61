#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace perfsym::core {

/// For the C++ names that libiberty cannot read, such as those with constraints. None in a build without LLVM.
std::optional<std::string> demangle_with_llvm(std::string_view name, bool has_parameters);

}  // namespace perfsym::core
