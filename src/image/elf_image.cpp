#include "image/elf_image.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "elf/elf_symbols.h"
#include "elf/plt.h"
#include "files/debug_search.h"

namespace perfsym::core {

ElfImage::ElfImage(std::string_view name, FileIdentity identity, FileFinder& finder, const RecordedSystem& system,
                   std::unique_ptr<Image> fallback)
    : Image(Kind::file, name),
      finder_(finder),
      system_(system),
      fallback_(std::move(fallback)),
      identity_(std::move(identity)) {}

void ElfImage::expect_build_id(const BuildId& id) {
  const std::lock_guard lock(evidence_mutex_);
  if (identity_.build_id.empty() && !identity_.system.is_guest()) identity_.build_id = id;
}

void ElfImage::expect_code(const MappedCode& code) {
  const std::lock_guard lock(evidence_mutex_);
  if (!code_) code_ = code;
}

ElfImage::Files ElfImage::find_files() const {
  std::unique_lock lock(evidence_mutex_);
  const FileIdentity identity = identity_;
  const std::optional<MappedCode> code = code_;
  lock.unlock();
  Files files{find_binary(finder_, system_, identity, code), identity.build_id};
  const Search& search = *files.binary.search;
  if (search.elf || fallback_) return files;
  if (code && !identity.build_id.empty() && !files.binary.is_build_id_wrong && !is_vdso()) {
    const ElfFile* orphan = find_orphaned_debug_file(finder_, identity, files.binary.root);
    if (const auto address = orphan == nullptr ? std::nullopt : address_by_debug_file(*orphan, *code))
      files = {files.binary, identity.build_id, orphan, *code, *address};
  }
  const Attempt* refusal = search.main_refusal();
  const bool is_missing = search.reason() == Reason::file_missing;
  const std::string cause = is_missing ? identity.path + (finder_.asks_debuginfod() && !identity.build_id.empty()
                                                              ? ": not found here or through debuginfod"
                                                              : ": not found")
                                       : fmt::format("{}: not used: {}", refusal->path, refusal->detail);
  finder_.diagnostics().warn(cause + (files.orphan != nullptr
                                          ? "; its debug file has its names, but not its code or unwind rules"
                                      : is_missing ? ", so its frames have no names"
                                                   : ""));
  return files;
}

std::string ElfImage::doubt() const {
  const Search* search = files_.peek() == nullptr ? nullptr : files().binary.search;
  if (search == nullptr || any_file() == nullptr || search->found.has_recorded_inode) return "";
  if (is_build_id_shared_)
    return "several files were mapped from this path, and the recording has one build id for all";
  return search->elf ? search->attempts.back().detail : "";
}

bool ElfImage::holds_for(const RecordedSystem& later) const {
  if (files_.peek() == nullptr || fallback_) return false;
  const Search& search = *files().binary.search;
  if (!search.elf) return search.reason() == Reason::file_missing;
  return !search.found.stamp || !later.looks_like_this_machine() || later.finished == 0 ||
         search.found.stamp->modified <= later.finished;
}

BuildId ElfImage::settled_build_id() const {
  return files_.peek() == nullptr || binary() == nullptr || !doubt().empty() ? BuildId() : build_id();
}

BuildId ElfImage::build_id() const { return binary() != nullptr ? binary()->build_id() : files().recorded_id; }

std::uint16_t ElfImage::machine() const { return any_file() == nullptr ? 0 : any_file()->machine(); }

std::optional<ElfAddress> ElfImage::address_of(FileOffset offset) const {
  // simpleperf counts offsets from the start of the member that it names.
  if (const ElfFile* file = binary())
    return file->address_of(file->start().value != 0 && name().find("!/") != std::string_view::npos
                                ? offset + file->start().value
                                : offset);
  const Files& found = files();
  if (found.orphan != nullptr && offset - found.code.offset < found.code.length)
    return found.code_address + (offset - found.code.offset);
  return fallback_ ? fallback_->address_of(offset) : std::nullopt;
}

const ElfFile* ElfImage::debug_file() const {
  return debug_file_.get([this]() -> const ElfFile* {
    if (binary() == nullptr) return files().orphan;
    std::vector<std::string> roots{root()};
    if (files().binary.is_root_private) roots.emplace_back();
    return find_debug_file(finder_, {*binary(), name(), std::string(name()), roots});
  });
}

const SymbolTable& ElfImage::symbol_table() const {
  const auto read = [this] {
    Symbols symbols;
    const ElfFile& file = *any_file();
    const ElfFile* separate = file.section(".symtab") == nullptr ? debug_file() : nullptr;
    try {
      if (separate == nullptr) symbols.mini_debug_file = read_mini_debug_file(file);
    } catch (const Error& error) {
      finder_.diagnostics().warn(fmt::format("{}: section .gnu_debugdata: {}", file.path(), error.what()));
    }
    symbols.table = read_elf_symbols(
        std::array<const ElfFile*, 3>{&file, separate == &file ? nullptr : separate, symbols.mini_debug_file.get()});
    return symbols;
  };
  return symbols_.get(read).table;
}

const ElfFile* ElfImage::mini_debug_file() const {
  if (any_file() == nullptr || any_file()->section(".gnu_debugdata") == nullptr) return nullptr;
  static_cast<void>(symbol_table());
  return symbols_.peek()->mini_debug_file.get();
}

const Symbol* ElfImage::symbol_at(ElfAddress address) const {
  const ElfFile* file = any_file();
  if (file == nullptr) return fallback_ ? fallback_->symbol_at(address) : nullptr;
  if (plt_section_at(*file, address) != nullptr) {
    const auto read = [&] {
      auto names = std::make_unique<StringPool>();
      SymbolTable entries =
          read_plt_symbols(*file, file->section(".symtab") == nullptr ? debug_file() : nullptr, *names);
      return std::pair(std::move(names), std::move(entries));
    };
    return plt_.get(read).second.find(address);
  }
  const Symbol* symbol = symbol_table().find(address);
  if (symbol == nullptr && go_table() != nullptr) symbol = go_table()->symbols().find(address);
  // `strip -x` leaves a table, but only of the global functions.
  if (symbol == nullptr && file->section(".symtab") != nullptr && debug_file() != nullptr && debug_file() != file)
    symbol = debug_symbols_.get([this] { return read_elf_symbols(std::array{debug_file()}); }).find(address);
  return symbol == nullptr && fallback_ ? fallback_->symbol_at(address) : symbol;
}

std::span<const Symbol> ElfImage::symbols() const {
  if (any_file() != nullptr) return symbol_table().all();
  return fallback_ ? fallback_->symbols() : std::span<const Symbol>();
}

}  // namespace perfsym::core
