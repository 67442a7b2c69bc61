#include "image/kernel/kernel_images.h"

#include <fmt/format.h>

#include <array>

#include "elf/elf_symbols.h"
#include "elf/relocatable.h"
#include "files/debug_search.h"

namespace perfsym::core {

KernelImage::Content KernelImage::read_content() const {
  const KernelIdentity& kernel = sources_.identity();
  Content content;
  const auto align = [&](std::optional<std::uint64_t> listed, const std::string& source) {
    if (kernel.reference_address == 0) return true;
    if (listed) content.shift = *listed - kernel.reference_address;
    if (!listed) {
      sources_.finder().diagnostics().warn(
          fmt::format("{}: not used for the kernel proper: it lacks the symbol {}", source, kernel.reference_symbol));
    }
    return listed.has_value();
  };
  if (const ElfFile* vmlinux = sources_.vmlinux()) {
    const auto linked = find_elf_symbol(*vmlinux, kernel.reference_symbol);
    if (align(linked ? std::optional(linked->value) : std::nullopt, vmlinux->path())) {
      content.vmlinux = vmlinux;
      content.own_symbols = std::make_shared<const SymbolTable>(read_elf_symbols(std::array{vmlinux}));
      content.symbols = content.own_symbols.get();
      return content;
    }
  }
  if (const Kallsyms* kallsyms = sources_.kallsyms()) {
    const FoundFile& file = sources_.kallsyms_search().found;
    if (align(Kallsyms::address_of(as_text(file.content->bytes()), kernel.reference_symbol), file.path))
      content.symbols = &kallsyms->kernel();
  }
  return content;
}

std::optional<ElfAddress> KernelImage::address_of(FileOffset offset) const {
  return content().symbols == nullptr ? std::nullopt : std::optional(ElfAddress{offset.value + content().shift});
}

const Symbol* KernelImage::symbol_at(ElfAddress address) const {
  return content().symbols == nullptr ? nullptr : content().symbols->find(address);
}

std::span<const Symbol> KernelImage::symbols() const {
  return content().symbols == nullptr ? std::span<const Symbol>() : content().symbols->all();
}

Reason KernelImage::failure() const {
  if (content().symbols != nullptr) return Reason::none;
  return sources_.is_kallsyms_restricted() ? Reason::kallsyms_restricted : Reason::no_kernel_symbols;
}

const ElfFile* ModuleImage::debug_file() const {
  return debug_file_.get([this]() -> const ElfFile* {
    if (binary() == nullptr) return nullptr;
    // Debug files of modules are named after the uncompressed file.
    std::string path = binary()->path().starts_with(root()) ? binary()->path().substr(root().size()) : binary()->path();
    if (const std::size_t suffix = path.rfind(".ko."); suffix != std::string::npos) path.resize(suffix + 3);
    return find_debug_file(sources_.finder(), {*binary(), name(), path, {root()}});
  });
}

const SymbolTable& ModuleImage::file_symbols() const {
  return file_symbols_.get(
      [this] { return read_elf_symbols(std::array{binary(), debug_file() == binary() ? nullptr : debug_file()}); });
}

std::optional<ElfAddress> ModuleImage::address_of(FileOffset offset) const {
  // The file does not show where text that follows veneers starts, but simpleperf notes it.
  const Section* text = first_function_ == 0 || binary() == nullptr ? nullptr : binary()->section(".text");
  if (text == nullptr || text->address < kOutsideModuleText) return ElfAddress{offset.value};
  const auto first = std::ranges::lower_bound(file_symbols().all(), text->address, {}, &Symbol::start);
  const ElfAddress address =
      first == file_symbols().all().end() ? ElfAddress() : first->start + (offset.value - first_function_);
  return text->holds(address) ? address : ElfAddress{offset.value};
}

const Symbol* ModuleImage::symbol_at(ElfAddress address) const {
  if (address >= kOutsideModuleText && first_function_ == 0) return nullptr;
  // Where the file's layout is certain, it alone counts. Behind veneers of unknown size, only kallsyms can tell.
  if (const ElfFile* file = binary()) {
    const auto is_unplaced = [](const Section& section) { return section.is_code() && section.name == ".plt"; };
    const Symbol* symbol = file_symbols().find(address);
    if (symbol != nullptr || std::ranges::none_of(file->sections(), is_unplaced)) return symbol;
  }
  return listed_symbols() == nullptr ? nullptr : listed_symbols()->find(address);
}

std::span<const Symbol> ModuleImage::symbols() const {
  if (binary() != nullptr) return file_symbols().all();
  return listed_symbols() == nullptr ? std::span<const Symbol>() : listed_symbols()->all();
}

Reason ModuleImage::failure() const {
  if (binary() != nullptr || listed_symbols() != nullptr) return Reason::none;
  return sources_.is_kallsyms_restricted() ? Reason::kallsyms_restricted : Reason::no_module_symbols;
}

}  // namespace perfsym::core
