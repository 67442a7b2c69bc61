#pragma once

#include "image/image.h"

namespace perfsym::core {

/// A function that an interpreter runs. An address is a line.
class ScriptFunction : public Image {
 public:
  ScriptFunction(std::string_view file, const Symbol& symbol, std::uint32_t first_line)
      : Image(Kind::generated, file), symbol_(symbol), first_line_(std::max(first_line, 1U)) {}

  [[nodiscard]] const Symbol* symbol_at(ElfAddress /*address*/) const override { return &symbol_; }
  [[nodiscard]] std::span<const Symbol> symbols() const override { return {&symbol_, 1}; }
  [[nodiscard]] bool is_bytecode() const override { return true; }
  [[nodiscard]] std::uint32_t first_line() const override { return first_line_; }
  [[nodiscard]] SourcePosition position_at(ElfAddress address) const override {
    return {name(), static_cast<std::uint32_t>(address.value)};
  }

 private:
  Symbol symbol_;
  std::uint32_t first_line_;
};

}  // namespace perfsym::core
