#pragma once

#include "image/image.h"

namespace perfsym::core {

/// Anonymous memory that has taken the place of the main program's text. Programs copy their own code there to get huge
/// pages, and none can unload itself, so it is taken for such a copy.
class CopiedText : public Image {
 public:
  explicit CopiedText(const Image& original) : Image(Kind::file, original.name()), original_(original) {}

  [[nodiscard]] std::string_view inference() const override { return "copied-text"; }

  [[nodiscard]] std::optional<ElfAddress> address_of(FileOffset offset) const override {
    return original_.address_of(offset);
  }
  [[nodiscard]] const Symbol* symbol_at(ElfAddress address) const override { return original_.symbol_at(address); }
  [[nodiscard]] std::span<const Symbol> symbols() const override { return original_.symbols(); }
  [[nodiscard]] Reason failure() const override { return original_.failure(); }
  [[nodiscard]] BuildId build_id() const override { return original_.build_id(); }
  [[nodiscard]] const ElfFile* binary() const override { return original_.binary(); }
  [[nodiscard]] const ElfFile* debug_file() const override { return original_.debug_file(); }
  [[nodiscard]] const GoTable* go_table() const override { return original_.go_table(); }
  [[nodiscard]] std::string root() const override { return original_.root(); }
  [[nodiscard]] std::uint16_t machine() const override { return original_.machine(); }

 private:
  const Image& original_;
};

}  // namespace perfsym::core
