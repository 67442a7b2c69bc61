#pragma once

#include "base/blob.h"
#include "symbols/debug_info.h"

namespace perfsym::core::debug_index {

/// Answers from an index. Unlike other debug information, it throws CorruptInput where it is damaged.
class Reader final : public DebugInfo {
 public:
  explicit Reader(Blob content);

  /// Otherwise only the DWARF can tell.
  [[nodiscard]] bool covers(ElfAddress address) const;

  [[nodiscard]] std::vector<Frame> frames_at(ElfAddress address, bool with_lines) const override;
  [[nodiscard]] std::string_view enclosing_function(ElfAddress address, std::size_t depth) const override;
  [[nodiscard]] std::string declaration_file(ElfAddress address, std::size_t depth) const override;
  [[nodiscard]] std::optional<std::vector<dwarf::TailCall>> tail_calls_at(ElfAddress address) const override;

 private:
  struct Position;
  struct Place;
  struct Function;

  [[nodiscard]] ByteCursor record(std::uint64_t offset) const;
  [[nodiscard]] std::string_view name(std::uint64_t offset) const { return as_text(record(offset).rest()); }
  /// Its start and its record.
  [[nodiscard]] std::pair<std::uint64_t, std::uint32_t> stretch_at(ElfAddress address) const;
  [[nodiscard]] Place place_at(ElfAddress address) const;
  [[nodiscard]] Function function(std::uint64_t offset) const;
  [[nodiscard]] Function function_at(ElfAddress address, std::size_t depth) const;
  void set_position(Frame& frame, const Position& position) const;

  Blob content_;
  Words starts_;
  Bytes stretches_;
  Bytes files_;
};

}  // namespace perfsym::core::debug_index
