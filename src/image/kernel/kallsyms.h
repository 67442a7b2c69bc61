#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/lazy.h"
#include "elf/symbol_table.h"

namespace perfsym::core {

/// A snapshot of /proc/kallsyms, split by owner so that no symbol reaches past its own kernel or module.
class Kallsyms {
 public:
  /// Its ranges are at the addresses of the snapshot.
  struct Module {
    struct Range {
      std::uint64_t start = 0;
      std::uint64_t end = 0;
    };

    Range text;
    Range init_text;      ///< Empty unless the snapshot was taken while the module started up.
    SymbolTable symbols;  ///< At offsets from the start of the text, or from kModuleInitText.
  };

  /// `text` must outlive this. Its order and its line ends do not matter.
  explicit Kallsyms(std::string_view text);

  /// Whether the text lists symbols, but all at address 0.
  static bool is_restricted(std::string_view text);
  /// The address of a symbol of the kernel proper, without reading the rest.
  static std::optional<std::uint64_t> address_of(std::string_view text, std::string_view name);

  /// At the addresses of the snapshot.
  [[nodiscard]] const SymbolTable& kernel() const { return kernel_; }
  /// Null if it is not listed.
  [[nodiscard]] const Module* module(std::string_view name) const;
  [[nodiscard]] const std::map<std::string, Module, std::less<>>& modules() const { return modules_; }
  [[nodiscard]] std::uint64_t unreadable_lines() const { return unreadable_lines_; }

 private:
  SymbolTable kernel_;
  std::map<std::string, Module, std::less<>> modules_;
  std::uint64_t unreadable_lines_ = 0;
};

/// "snd_hda" for "[snd_hda]" and for "/lib/modules/6.1/snd-hda.ko.xz".
std::string module_name_of(std::string_view path);

}  // namespace perfsym::core
