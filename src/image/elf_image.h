#pragma once

#include "base/string_pool.h"
#include "files/binary_search.h"
#include "image/image.h"

namespace perfsym::core {

/// A program, a library or the vdso.
class ElfImage : public Image {
 public:
  /// `fallback`, if not null, answers when the file is not found.
  ElfImage(std::string_view name, FileIdentity identity, FileFinder& finder, const RecordedSystem& system,
           std::unique_ptr<Image> fallback);

  /// Evidence that comes after the first mapping, but before the first sample in it.
  void expect_build_id(const BuildId& id);
  void expect_code(const MappedCode& code);
  /// Another inode was mapped from its path, and the header has one build id for both.
  void share_build_id() { is_build_id_shared_ = true; }

  /// Whether it has been opened, and a later recording on the same machine would come to the same file or lack of one.
  [[nodiscard]] bool holds_for(const RecordedSystem& later) const;
  /// Its file's, if that has been opened and is beyond doubt.
  [[nodiscard]] BuildId settled_build_id() const;

  [[nodiscard]] std::optional<ElfAddress> address_of(FileOffset offset) const override;
  [[nodiscard]] const Symbol* symbol_at(ElfAddress address) const override;
  [[nodiscard]] std::span<const Symbol> symbols() const override;
  [[nodiscard]] Reason failure() const override { return fallback_ ? Reason::none : files().binary.search->reason(); }
  [[nodiscard]] std::string doubt() const override;
  [[nodiscard]] BuildId build_id() const override;
  [[nodiscard]] const ElfFile* binary() const override { return files().binary.search->elf.get(); }
  [[nodiscard]] const ElfFile* debug_file() const override;
  [[nodiscard]] std::string root() const override { return files().binary.root; }
  [[nodiscard]] std::uint16_t machine() const override;
  [[nodiscard]] bool is_bytecode() const override { return fallback_ && fallback_->is_bytecode(); }
  [[nodiscard]] const ElfFile* mini_debug_file() const override;
  [[nodiscard]] const GoTable* go_table() const override {
    return go_table_.get([this] { return binary() == nullptr ? nullptr : GoTable::read(*binary()); }).get();
  }

 private:
  struct Files {
    FoundBinary binary;
    BuildId recorded_id;
    const ElfFile* orphan = nullptr;  ///< The debug file, if it is all that is left.
    MappedCode code;
    ElfAddress code_address;  ///< In the orphan.
  };
  struct Symbols {
    std::unique_ptr<ElfFile> mini_debug_file;
    SymbolTable table;
  };

  [[nodiscard]] const Files& files() const {
    return files_.get([this] { return find_files(); });
  }
  [[nodiscard]] Files find_files() const;
  /// The binary, or else the orphan.
  [[nodiscard]] const ElfFile* any_file() const { return binary() != nullptr ? binary() : files().orphan; }
  [[nodiscard]] const SymbolTable& symbol_table() const;

  FileFinder& finder_;
  const RecordedSystem& system_;
  std::unique_ptr<Image> fallback_;
  mutable std::mutex evidence_mutex_;
  FileIdentity identity_;
  std::optional<MappedCode> code_;
  std::atomic<bool> is_build_id_shared_ = false;
  Lazy<Files> files_;
  Lazy<const ElfFile*> debug_file_;
  Lazy<Symbols> symbols_;
  Lazy<std::unique_ptr<GoTable>> go_table_;
  Lazy<SymbolTable> debug_symbols_;
  Lazy<std::pair<std::unique_ptr<StringPool>, SymbolTable>> plt_;
};

}  // namespace perfsym::core
