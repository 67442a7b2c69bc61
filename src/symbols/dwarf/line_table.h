#pragma once

#include <string>

#include "base/range_index.h"
#include "symbols/dwarf/unit.h"

namespace perfsym::core::dwarf {

/// The files and lines of one unit. The rows are not stored: a lookup runs the program from the checkpoint before it.
class LineTable {
 public:
  struct Row {
    std::uint64_t address = 0;
    std::uint32_t file = 1;
    std::uint32_t line = 1;
    std::uint32_t column = 0;
    std::uint32_t discriminator = 0;
  };

  /// `section` is .debug_line. This reads only the names of the files, which is far quicker than the rows.
  LineTable(const Unit& unit, Bytes section);
  /// Code below `lowest_code` was dropped by the linker.
  LineTable(const Unit& unit, Bytes section, std::uint64_t lowest_code) : LineTable(unit, section) {
    index_program(lowest_code);
  }

  [[nodiscard]] std::optional<Row> find(std::uint64_t address) const;
  /// Adds each address at which that may change.
  void add_boundaries(std::vector<std::uint64_t>& addresses) const;
  /// Empty if there is no such file.
  [[nodiscard]] std::string path(std::uint32_t file) const;
  /// Of its content; empty if the compiler gave none.
  [[nodiscard]] Bytes md5(std::uint32_t file) const { return file < files_.size() ? files_[file].md5 : Bytes(); }

 private:
  struct FileName {
    Value name;
    std::uint64_t folder = 0;
    Bytes md5;
  };
  struct Checkpoint {
    Row row;
    const std::byte* next;
  };
  struct Sequence {
    std::uint32_t first_checkpoint;
    std::uint32_t end_checkpoint;
  };
  enum class Step : std::uint8_t { row, end_of_sequence, end_of_program };

  void read_old_names(ByteCursor header);
  [[nodiscard]] std::vector<FileName> read_names(ByteCursor& header) const;
  void index_program(std::uint64_t lowest_code);
  /// `files`, if given, gets those that the program itself defines.
  Step run_to_next_row(ByteCursor& code, Row& row, std::vector<FileName>* files = nullptr) const;
  bool ends_sequence(ByteCursor instruction, Row& row, std::vector<FileName>* files) const;

  const Unit& unit_;
  Layout layout_;
  std::uint8_t instruction_size_ = 1;
  std::int8_t line_base_ = 0;
  std::uint8_t line_range_ = 1;
  std::uint8_t first_special_opcode_ = 1;
  Bytes operand_counts_;
  ByteCursor program_;
  std::vector<FileName> folders_;
  std::vector<FileName> files_;
  std::vector<Checkpoint> checkpoints_;
  RangeIndex<Sequence> sequences_;
};

}  // namespace perfsym::core::dwarf
