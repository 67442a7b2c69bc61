#pragma once

#include "base/range_index.h"
#include "image/image.h"
#include "unwind/frame_row.h"

namespace perfsym::core {

/// Finds a function's entry in an .eh_frame or a .debug_frame.
class FrameTable {
 public:
  enum class Format : std::uint8_t { eh_frame, debug_frame };

  FrameTable() = default;
  /// Uses the linker's index if there is one, and otherwise reads the entries that come before any damage.
  FrameTable(const Image& image, ExceptionFrames tables, Format format);

  /// Throws CorruptInput.
  [[nodiscard]] std::optional<FrameEntry> find(ElfAddress address) const;

 private:
  struct Header {
    ByteCursor body;
    std::optional<std::uint64_t> common_entry;  ///< Its offset; none in a common entry itself.
    std::uint64_t next = 0;
  };
  struct Encodings {
    std::uint8_t address = 0;
    bool has_augmentation = false;
  };

  bool use_linker_index(const Image& image);
  void build_index();
  [[nodiscard]] ElfAddress linker_index_field(std::size_t index) const;
  [[nodiscard]] std::optional<std::uint64_t> search_linker_index(ElfAddress address) const;
  [[nodiscard]] Header read_header(std::uint64_t offset) const;
  Encodings read_common_entry(std::uint64_t offset, FrameEntry& entry) const;
  [[nodiscard]] FrameEntry read_entry(Header header) const;
  /// `base` is the address of the first byte of `section`, in which the cursor lies.
  std::uint64_t read_pointer(ByteCursor& cursor, std::uint8_t encoding, Bytes section, ElfAddress base) const;

  ExceptionFrames tables_;
  Format format_ = Format::eh_frame;
  Bytes linker_index_;
  SortedSearch linker_search_;  ///< Finds nothing unless that index can be used.
  RangeIndex<std::uint64_t> own_index_;
};

}  // namespace perfsym::core
