#include "symbols/names/demangle.h"

#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>

#include "base/limits.h"
#include "symbols/names/llvm_demangler.h"
#include "symbols/names/other_languages.h"

// Without this, libiberty declares a basename that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <demangle.h>

#include <algorithm>

#include "base/one_of.h"

namespace perfsym::core {
namespace {

struct NameTooLong {};

using Demangler = int (*)(const char*, int, demangle_callbackref, void*);

/// A short name can refer back to itself until it is gigabytes long. An exception is the only way to stop the printing.
std::optional<std::string> run_demangler(Demangler demangler, const std::string& name, int options) try {
  const auto append = [](const char* piece, std::size_t size, void* opaque) {
    auto& text = *static_cast<std::string*>(opaque);
    if (text.size() + size > limits::kNameLength) throw NameTooLong();
    text.append(piece, size);
  };
  std::string text;
  return demangler(name.c_str(), options, append, &text) != 0 ? std::optional(std::move(text)) : std::nullopt;
} catch (const NameTooLong&) {
  return name;
}

std::optional<std::string> demangle_d(const std::string& name) {
  constexpr std::size_t kLongest = 1024;  // it has no guard against deep recursion
  const std::unique_ptr<char, decltype(&std::free)> text(
      name.size() <= kLongest ? dlang_demangle(name.c_str(), 0) : nullptr, std::free);
  return text ? std::optional<std::string>(text.get()) : std::nullopt;
}

}  // namespace

std::string readable_name(std::string_view name, NameStyle style) {
  const std::string_view suffix = name.ends_with("@plt") ? "@plt" : "";
  // Generated code has names with @ in them, such as paths of npm packages.
  const bool is_identifier = std::ranges::none_of(name, [](char letter) { return is_one_of(letter, ' ', '/', ':'); });
  const std::string plain(is_identifier && !name.starts_with('@') ? name.substr(0, name.find('@'))
                                                                  : name.substr(0, name.size() - suffix.size()));
  std::optional<std::string> text;
  if (style != NameStyle::as_stored && plain.starts_with('_') && plain.size() <= limits::kMangledNameLength) {
    // Rust's older names are valid C++ names too, with a hash and escapes that only its own demangler removes.
    text = run_demangler(rust_demangle_callback, plain, 0);
    const int options = DMGL_NO_RECURSE_LIMIT | (style == NameStyle::with_parameters ? DMGL_PARAMS | DMGL_ANSI : 0);
    if (!text) text = run_demangler(cplus_demangle_v3_callback, plain, options);
    if (!text && plain.starts_with("_Z")) text = demangle_with_llvm(plain, style == NameStyle::with_parameters);
    if (!text && plain.starts_with("_D")) text = demangle_d(plain);
  } else if (style != NameStyle::as_stored) {
    text = plain.starts_with('L') ? demangle_java(plain) : demangle_ocaml(plain);
  }
  return text.value_or(plain).append(suffix);
}

}  // namespace perfsym::core
