#pragma once

#include "base/string_pool.h"
#include "files/file_finder.h"
#include "files/this_machine.h"
#include "image/image.h"

namespace perfsym::core {

/// All that a recording knows of a mapped file.
struct FileIdentity {
  std::string path;
  BuildId build_id;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  /// The path held several builds in turn, and the mapping does not say which, so only the inode can tell.
  bool needs_same_inode = false;
  bool is_32_bit_vdso = false;
  std::int32_t pid = -1;  ///< A process that mapped it, and may have a root of its own.
  std::optional<std::string> guest_root;
};

/// A program, a library or the vdso.
class ElfImage : public Image {
 public:
  /// `fallback`, if not null, answers when the file is not found.
  ElfImage(std::string_view name, FileIdentity identity, FileFinder& finder, const RecordedSystem& system,
           std::unique_ptr<Image> fallback);

  /// For an id that a pipe announces after the mapping, before the first sample in it.
  void expect_build_id(const BuildId& id);

  [[nodiscard]] std::optional<ElfAddress> address_of(FileOffset offset) const override;
  [[nodiscard]] const Symbol* symbol_at(ElfAddress address) const override;
  [[nodiscard]] std::span<const Symbol> symbols() const override;
  [[nodiscard]] Reason failure() const override { return fallback_ ? Reason::none : search().reason(); }
  [[nodiscard]] BuildId build_id() const override;
  [[nodiscard]] const ElfFile* binary() const override { return search().elf.get(); }
  [[nodiscard]] const ElfFile* debug_file() const override;
  [[nodiscard]] std::string root() const override;

 private:
  struct Symbols {
    std::unique_ptr<ElfFile> mini_debug_file;
    SymbolTable table;
  };

  [[nodiscard]] const Search& search() const {
    return *search_.get([this] { return &find_binary(); });
  }
  [[nodiscard]] BuildId recorded_build_id() const;
  [[nodiscard]] const Search& find_binary() const;
  void add_vdso_candidates(FileFinder::Wish& wish) const;
  void add_file_candidates(FileFinder::Wish& wish) const;
  void check_inode(const FoundFile& file, bool has_build_id, Attempt& attempt) const;
  /// The root of a live process that lies in a container, or "".
  [[nodiscard]] std::string container_root() const;
  [[nodiscard]] const SymbolTable& symbol_table() const;

  FileIdentity identity_;
  FileFinder& finder_;
  const RecordedSystem& system_;
  std::unique_ptr<Image> fallback_;
  mutable std::mutex build_id_mutex_;
  Lazy<const Search*> search_;
  Lazy<const ElfFile*> debug_file_;
  Lazy<Symbols> symbols_;
  Lazy<std::pair<std::unique_ptr<StringPool>, SymbolTable>> plt_;
};

}  // namespace perfsym::core
