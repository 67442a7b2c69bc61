#pragma once

#include <string>

#include "base/address.h"
#include "base/byte_cursor.h"
#include "elf/symbol_table.h"
#include "unwind/architecture.h"

namespace perfsym::core {

/// How to get a caller's value of one register. The CFA is the stack pointer as it was before the call.
struct RegisterRule {
  enum class Kind : std::uint8_t {
    unmentioned,
    undefined,
    same,
    at_offset,
    is_offset,
    in_register,
    at_expression,
    is_expression
  };

  [[nodiscard]] Bytes expression() const { return {expression_start, static_cast<std::size_t>(number)}; }

  const std::byte* expression_start = nullptr;
  std::int32_t number = 0;  ///< An offset from the CFA, a register, or the length of the expression.
  Kind kind = Kind::unmentioned;
};

/// What the call frame information says for one address.
struct FrameRow {
  unsigned cfa_register = kRegisterCount;
  std::int32_t cfa_offset = 0;
  Bytes cfa_expression;  ///< If not empty, this counts instead.
  std::array<RegisterRule, kRegisterCount> registers{};
  unsigned return_address = 0;
  bool is_signal_frame = false;
  bool holds_only_in_body = false;  ///< Its table is made for exceptions, and ignores prologues and epilogues.
};

struct FoundRow {
  FrameRow row;
  std::string_view source;
  Symbol extent;  ///< Of its function, if the table says so.
};

/// A function's entry in .eh_frame or .debug_frame, with the common entry that it refers to.
struct FrameEntry {
  ElfAddress start;
  std::uint64_t size = 0;
  std::uint64_t code_alignment = 1;
  std::int64_t data_alignment = 1;
  std::uint64_t return_address = 0;
  bool is_signal_frame = false;
  unsigned word_size = 8;
  ByteCursor initial_program;
  ByteCursor program;
};

/// Runs the entry's program up to `address`. Throws CorruptInput.
FrameRow row_at(const FrameEntry& entry, ElfAddress address);

/// Such as "CFA = rsp + 16, rbp at CFA - 16, return address at CFA - 8".
std::string describe(const FrameRow& row, const Architecture& architecture);

}  // namespace perfsym::core
