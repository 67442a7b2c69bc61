#pragma once

#include "image/image.h"
#include "image/kernel/kernel_sources.h"

namespace perfsym::core {

/// The kernel proper. Offsets are run-time addresses; addresses are those of vmlinux or of the kallsyms in use.
class KernelImage : public Image {
 public:
  explicit KernelImage(const KernelSources& sources)
      : Image(Kind::kernel, sources.identity().name), sources_(sources) {}

  [[nodiscard]] std::optional<ElfAddress> address_of(FileOffset offset) const override;
  [[nodiscard]] const Symbol* symbol_at(ElfAddress address) const override;
  [[nodiscard]] std::span<const Symbol> symbols() const override;
  [[nodiscard]] Reason failure() const override;
  [[nodiscard]] BuildId build_id() const override { return sources_.identity().build_id; }
  [[nodiscard]] const ElfFile* binary() const override { return content().vmlinux; }
  [[nodiscard]] const ElfFile* debug_file() const override { return binary(); }
  [[nodiscard]] std::string root() const override { return sources_.identity().root; }

  [[nodiscard]] const KernelSources& sources() const { return sources_; }

 private:
  struct Content {
    const ElfFile* vmlinux = nullptr;
    std::shared_ptr<const SymbolTable> own_symbols;
    const SymbolTable* symbols = nullptr;
    std::uint64_t shift = 0;
  };

  [[nodiscard]] const Content& content() const {
    return content_.get([this] { return read_content(); });
  }
  [[nodiscard]] Content read_content() const;

  const KernelSources& sources_;
  Lazy<Content> content_;
};

/// One build of a module. Offsets and addresses count from the start of its text, wherever it is loaded.
class ModuleImage : public Image {
 public:
  /// `first_function` is its offset in memory, or 0 if that is unknown.
  ModuleImage(std::string_view name, BuildId id, const KernelSources& sources, std::uint64_t first_function)
      : Image(Kind::module, name), id_(std::move(id)), sources_(sources), first_function_(first_function) {}

  [[nodiscard]] std::optional<ElfAddress> address_of(FileOffset offset) const override;
  [[nodiscard]] const Symbol* symbol_at(ElfAddress address) const override;
  [[nodiscard]] std::span<const Symbol> symbols() const override;
  [[nodiscard]] Reason failure() const override;
  [[nodiscard]] BuildId build_id() const override { return binary() == nullptr ? id_ : binary()->build_id(); }
  [[nodiscard]] const ElfFile* binary() const override {
    return file_.get([this] { return sources_.module_file(name(), id_); });
  }
  [[nodiscard]] const ElfFile* debug_file() const override;
  [[nodiscard]] std::string root() const override { return sources_.identity().root; }

  [[nodiscard]] const KernelSources& sources() const { return sources_; }

 private:
  [[nodiscard]] const SymbolTable& file_symbols() const;
  [[nodiscard]] const SymbolTable* listed_symbols() const {
    return listed_.get([this] { return sources_.module_symbols(name(), id_); });
  }

  BuildId id_;
  const KernelSources& sources_;
  std::uint64_t first_function_;
  Lazy<const ElfFile*> file_;
  Lazy<const ElfFile*> debug_file_;
  Lazy<SymbolTable> file_symbols_;
  Lazy<const SymbolTable*> listed_;
};

}  // namespace perfsym::core
