#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace perfsym::core {

/// "java.lang.String.indexOf(int)" for "Ljava/lang/String;indexOf(I)I", as the JVM's agents write names.
std::optional<std::string> demangle_java(std::string_view name);
/// "Shapes.area_12" for "camlShapes__area_12".
std::optional<std::string> demangle_ocaml(std::string_view name);

}  // namespace perfsym::core
