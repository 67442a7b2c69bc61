#include "symbols/names/other_languages.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace perfsym::core {
namespace {

/// Removes one type descriptor from the front.
std::optional<std::string> take_java_type(std::string_view& text) {
  constexpr std::string_view kLetters = "BCDFIJSZV";
  constexpr std::array kPrimitives{"byte", "char", "double", "float", "int", "long", "short", "boolean", "void"};
  const std::size_t dimensions = text.find_first_not_of('[');
  if (dimensions == std::string_view::npos) return std::nullopt;
  text.remove_prefix(dimensions);
  const std::size_t end = text.front() == 'L' ? text.find(';') : 0;
  const std::size_t primitive = kLetters.find(text.front());
  if (end == std::string_view::npos || (end == 0 && primitive == std::string_view::npos)) return std::nullopt;
  std::string type(end == 0 ? kPrimitives.at(primitive) : text.substr(1, end - 1));
  std::ranges::replace(type, '/', '.');
  for (std::size_t count = 0; count < dimensions; ++count) type += "[]";
  text.remove_prefix(end + 1);
  return type;
}

}  // namespace

std::optional<std::string> demangle_java(std::string_view name) {
  if (!name.starts_with('L') || name.find(' ') < name.find(';')) return std::nullopt;
  std::optional<std::string> text = take_java_type(name);
  if (!text) return std::nullopt;
  if (name.starts_with("::")) return text->append(name);
  const std::size_t open = name.find('(');
  if (open == std::string_view::npos) return std::nullopt;
  text->append(".").append(name.substr(0, open + 1));
  for (name.remove_prefix(open + 1); !name.starts_with(')');) {
    const std::optional<std::string> parameter = take_java_type(name);
    if (!parameter) return std::nullopt;
    text->append(text->ends_with('(') ? "" : ", ").append(*parameter);
  }
  return text->append(")");
}

std::optional<std::string> demangle_ocaml(std::string_view name) {
  constexpr std::string_view kPrefix = "caml";
  if (!name.starts_with(kPrefix) || name.size() == kPrefix.size() || name[kPrefix.size()] < 'A' ||
      name[kPrefix.size()] > 'Z' ||
      (name.find("__") == std::string_view::npos && name.find('.') == std::string_view::npos))
    return std::nullopt;
  std::string text;
  for (name.remove_prefix(kPrefix.size()); !name.empty();) {
    const auto escaped = name.size() >= 3 && name.front() == '$' ? parse_hex(name.substr(1, 2)) : std::nullopt;
    const bool separates = name.starts_with("__");
    text += separates ? '.' : static_cast<char>(escaped.value_or(name.front()));
    name.remove_prefix(1 + (separates ? 1 : 0) + (escaped ? 2 : 0));
  }
  return text;
}

}  // namespace perfsym::core
