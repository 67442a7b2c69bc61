#pragma once

#include "unwind/architecture.h"
#include "unwind/stack_memory.h"

namespace perfsym::core {

struct Evaluation {
  enum class Status : std::uint8_t { done, unknown_register, outside_memory, damaged };

  Status status = Status::done;
  std::uint64_t value = 0;  ///< The result, or the address that could not be read.
};

/// Runs a DWARF expression of the kinds that call frame information may hold. `first` starts out on its stack.
Evaluation evaluate(Bytes expression, std::optional<std::uint64_t> first, const Registers& registers,
                    const StackMemory& memory, unsigned word_size);

}  // namespace perfsym::core
