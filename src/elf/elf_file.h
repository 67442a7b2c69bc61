#pragma once

#include <elf.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/blob.h"
#include "base/build_id.h"
#include "base/lazy.h"

namespace perfsym::core {

struct Segment {
  [[nodiscard]] bool is_executable() const { return (flags & PF_X) != 0; }

  std::uint32_t type = PT_LOAD;
  std::uint32_t flags = 0;
  FileOffset offset;
  ElfAddress address;
  std::uint64_t file_size = 0;
  std::uint64_t memory_size = 0;
  std::uint64_t alignment = 0;
};

struct Section {
  [[nodiscard]] bool is_code() const { return (flags & SHF_EXECINSTR) != 0 && (flags & SHF_ALLOC) != 0; }
  [[nodiscard]] bool holds(ElfAddress wanted) const { return wanted >= address && wanted - address < size; }

  std::string_view name;
  std::uint32_t type = 0;
  std::uint64_t flags = 0;
  ElfAddress address;
  FileOffset offset;
  std::uint64_t size = 0;
  std::uint32_t link = 0;
  std::uint32_t info = 0;
  std::uint64_t alignment = 0;
  std::uint64_t entry_size = 0;
};

struct ElfSymbol {
  std::string_view name;
  std::uint64_t value = 0;  ///< An address, in a relocatable file too.
  std::uint64_t size = 0;
  std::uint8_t type = 0;
  std::uint8_t binding = 0;
  std::uint32_t section = 0;
};

struct Relocation {
  std::uint64_t offset = 0;
  std::uint32_t type = 0;
  std::uint32_t symbol = 0;
  std::optional<std::int64_t> addend;
};

/// The loadable segment that holds this very byte. lld packs several segments into one page of the file, so the
/// offset of a mapping does not tell which one an address in it belongs to.
const Segment* segment_holding(std::span<const Segment> segments, FileOffset offset);

/// An ELF file of any class, byte order and machine. All methods are safe on any thread.
class ElfFile : public std::enable_shared_from_this<ElfFile> {
 public:
  /// Throws CorruptInput. The sections of a relocatable file get the addresses that they have in a kernel module.
  /// `part`, if given, is where it lies in `content`, as in a zip file. Offsets still count from the start of
  /// `content`.
  ElfFile(std::shared_ptr<const Blob> content, std::string path, Bytes part = {});

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Bytes bytes() const { return content_->bytes(); }
  /// Its own bytes, from its header on.
  [[nodiscard]] Bytes own_bytes() const { return own_bytes_; }
  [[nodiscard]] FileOffset start() const { return {static_cast<std::uint64_t>(own_bytes_.data() - bytes().data())}; }
  [[nodiscard]] std::endian order() const { return order_; }
  [[nodiscard]] unsigned word_size() const { return word_size_; }
  [[nodiscard]] std::uint16_t machine() const { return machine_; }
  [[nodiscard]] bool is_relocatable() const { return type_ == ET_REL; }
  [[nodiscard]] ElfAddress entry() const { return entry_; }
  [[nodiscard]] const BuildId& build_id() const { return build_id_; }
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }

  [[nodiscard]] const Segment* segment_of_type(std::uint32_t type) const;
  /// Only sections whose bytes are in the file are found. A name that starts with .debug_ also finds .zdebug_.
  [[nodiscard]] const Section* section(std::string_view name) const;
  [[nodiscard]] const Section* section_of_type(std::uint32_t type) const;

  [[nodiscard]] Bytes stored_bytes(const Section& section) const;
  /// Inflated and relocated. Throws CorruptInput.
  [[nodiscard]] Bytes content(const Section& section) const;
  /// Empty if there is no such section.
  [[nodiscard]] Bytes content(std::string_view name) const;

  /// Takes the stored bytes of a section that has been read through out of this process's memory.
  void evict(const Section& section) const { content_->evict(stored_bytes(section)); }

  [[nodiscard]] std::optional<ElfAddress> address_of(FileOffset offset) const;
  /// From `address` to the end of its segment.
  [[nodiscard]] Bytes bytes_at(ElfAddress address) const;

  [[nodiscard]] std::vector<ElfSymbol> symbols(const Section& table) const;
  [[nodiscard]] std::vector<Relocation> relocations(const Section& table) const;

 private:
  void read_headers();
  [[nodiscard]] std::uint32_t index_of_section_holding(ElfAddress address) const;
  [[nodiscard]] Blob inflate(const Section& section) const;
  [[nodiscard]] Blob transformed(const Section& section) const;

  std::shared_ptr<const Blob> content_;
  Bytes own_bytes_;
  std::string path_;
  std::endian order_ = std::endian::little;
  unsigned word_size_ = 8;
  std::uint16_t machine_ = 0;
  std::uint16_t type_ = 0;
  bool has_section_headers_ = true;
  ElfAddress entry_;
  BuildId build_id_;
  std::vector<Segment> segments_;
  std::vector<Section> sections_;
  std::unique_ptr<Lazy<Blob>[]> contents_;
};

}  // namespace perfsym::core
