#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "symbols/names/demangle.h"

namespace perfsym::core {
namespace {

bool is_number(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Such as ".constprop.0.cold". Go's names have dots too, but no such word with a number after it.
std::string_view without_clone_suffixes(std::string_view name) {
  constexpr std::array<std::string_view, 12> kNumbered{"cold",     "constprop",   "isra",   "part",
                                                       "lto_priv", "llvm",        "__uniq", "__part",
                                                       "warm",     "specialized", "clone",  "__stub"};
  for (;;) {
    std::string_view rest = name;
    const std::size_t dot = rest.rfind('.');
    if (dot == std::string_view::npos || dot == 0) return name;
    const std::string_view last = rest.substr(dot + 1);
    rest = rest.substr(0, dot);
    const std::size_t before = rest.rfind('.');
    if (last == "cold" || last == "localalias") {
      name = rest;
    } else if (is_number(last) && before != std::string_view::npos && before > 0 &&
               std::ranges::find(kNumbered, rest.substr(before + 1)) != kNumbered.end()) {
      name = rest.substr(0, before);
    } else {
      return name;
    }
  }
}

std::string without_tier(std::string_view name) {
  // V8 puts one sign for the tier before the name, and older versions say how the function came to be compiled.
  for (const std::string_view prefix : {"JS:", "LazyCompile:", "Function:"}) {
    if (!name.starts_with(prefix)) continue;
    const std::string_view rest = name.substr(prefix.size());
    return std::string("JS:").append(rest.substr(std::min(rest.size(), rest.find_first_not_of("~^+*'"))));
  }
  for (const std::string_view tier :
       {"[QuickJit", "[Optimized", "[PreJIT", "[Instrumented", "[MinOptJit", "[ReadyToRun"}) {
    if (name.ends_with(']') && name.substr(std::min(name.size(), name.rfind('['))).starts_with(tier))  // .NET
      return std::string(name.substr(0, name.rfind('[')));
  }
  return std::string(name);
}

}  // namespace

SourceInName source_in_name(std::string_view name) {
  const std::size_t start = name.starts_with("py::")  ? name.find(":/")
                            : name.starts_with("JS:") ? std::min(name.find(" /"), name.find(" file:/"))
                                                      : std::string_view::npos;
  if (start == std::string_view::npos) return {name};
  static const RE2 position(R"((.*?)(?::(\d+)(?::\d+)?)?)");
  SourceInName parts{name.substr(0, start + 1)};
  std::string line;
  RE2::FullMatch(std::string(name.substr(start + 1)), position, &parts.file, &line);
  parts.line = static_cast<std::uint32_t>(parse_decimal(line).value_or(0));
  return parts;
}

std::string lasting_name(std::string_view readable, std::string_view stored) {
  std::string name = without_tier(readable);
  if (const SourceInName parts = source_in_name(name); !parts.file.empty())
    return std::string(parts.function).append(base_name(parts.file));
  // .NET has "bool [System.Runtime] System.Int32::TryParse(valuetype System.Span)".
  static const RE2 dotnet_words(R"(^[^(]*? \[[\w.]+\] |\b(valuetype|class) )");
  if (name.find("] ") != std::string::npos && name.find("::") != std::string::npos && name == without_tier(stored))
    RE2::GlobalReplace(&name, dotnet_words, "");
  const std::string_view original = without_clone_suffixes(stored);
  const std::size_t region = std::min(original.find("._omp_fn."), original.find(".omp_outlined"));
  if (region != std::string_view::npos && name.find(original.substr(region)) == std::string::npos)
    name += original.substr(region);
  if (name.find('$') == std::string::npos && name.find(".Generated") == std::string::npos) return name;
  static const RE2 serial(R"((\$\$Lambda|LambdaForm\$\w*MH|\$Proxy|\.Generated[A-Za-z]+Accessor))"
                          R"((?:\$?\d+)?(?:[/.+](?:0x[0-9a-f]+|\d+))?)");
  RE2::GlobalReplace(&name, serial, "\\1");
  return name;
}

bool is_clone_of_global(std::string_view name) {
  if (!name.starts_with("_ZN") && !name.starts_with("_ZSt")) return false;
  // The marks of static functions, anonymous namespaces and unnamed types.
  static const RE2 internal(R"(L\d|_GLOBAL__N|[$.]_\d|U[lt])");
  const std::string_view original = without_clone_suffixes(name);
  return original != name && !RE2::PartialMatch(std::string(original), internal);
}

std::string original_function(std::string_view name) { return without_tier(without_clone_suffixes(name)); }

}  // namespace perfsym::core
