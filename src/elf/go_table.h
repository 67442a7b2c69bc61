#pragma once

#include "base/byte_cursor.h"
#include "elf/elf_file.h"
#include "elf/symbol_table.h"

namespace perfsym::core {

/// The table from which a Go program makes its own tracebacks, so that stripping leaves it in. It reads the forms of
/// Go 1.18 and later. Where it is damaged, its methods give nothing.
class GoTable {
 public:
  struct Frame {
    std::string_view name;
    std::string_view file;
    std::uint32_t line = 0;
  };

  /// Null if the file has none that can be read.
  static std::unique_ptr<GoTable> read(const ElfFile& file);

  /// Which word of the runtime's `moduledata` is `rodata`. The next is where the data of functions starts.
  static std::size_t word_of_constants(std::span<const std::uint64_t> module, bool is_from_1_20);

  [[nodiscard]] const SymbolTable& symbols() const { return symbols_; }
  /// The innermost inlined function first and the real one last.
  [[nodiscard]] std::vector<Frame> frames_at(ElfAddress address) const;
  /// By how much the function there has moved the stack pointer.
  [[nodiscard]] std::optional<std::int32_t> frame_size_at(ElfAddress address) const;

 private:
  struct Function {
    ElfAddress start;
    std::uint32_t frame_sizes = 0;  ///< These three are offsets in `values_`.
    std::uint32_t files = 0;
    std::uint32_t lines = 0;
    std::uint32_t first_file = 0;
    std::uint32_t inlined_calls = 0;  ///< Likewise; 0 if it has none.
    std::uint32_t call_tree = UINT32_MAX;
  };

  /// Throws CorruptInput, as do the private methods.
  GoTable(const ElfFile& file, Bytes table, ElfAddress address);
  [[nodiscard]] std::optional<Function> function_at(ElfAddress address) const;
  /// -1 if there is none.
  [[nodiscard]] std::int32_t value_at(std::uint32_t table, std::uint64_t offset) const;
  [[nodiscard]] Frame frame_in(const Function& function, std::uint64_t offset, std::string_view name) const;
  [[nodiscard]] ByteCursor at(Bytes part, std::uint64_t offset) const { return {part, order_, offset}; }

  std::endian order_;
  bool is_from_1_20_ = false;
  unsigned instruction_size_ = 1;
  Bytes names_;
  Bytes file_offsets_;
  Bytes files_;
  Bytes values_;
  Bytes functions_;
  Bytes function_data_;  ///< Empty if it was not found.
  SymbolTable symbols_;
};

}  // namespace perfsym::core
