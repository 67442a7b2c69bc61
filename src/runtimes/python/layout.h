#pragma once

#include "base/memory.h"

namespace perfsym::core {

/// The offsets of what is read in CPython's structures.
struct PythonLayout {
  /// None for an unknown version. From 3.13 on, these are still only places in the interpreter's own table.
  static std::optional<PythonLayout> of_version(unsigned minor);
  /// Looks those up in the table, with which the runtime's state starts.
  [[nodiscard]] bool fill_in(const Memory& memory, std::uint64_t runtime);

  std::uint32_t minor = 0;
  std::uint32_t first_interpreter = 0;
  std::uint32_t next_interpreter = 0;
  std::uint32_t first_thread = 0;
  // Of a thread.
  std::uint32_t next_thread = 0;
  std::uint32_t pthread = 0;
  std::uint32_t tid = 0;
  std::uint32_t current_frame = 0;  ///< In 3.11 and 3.12, it is in the record of a call of the evaluation loop.
  std::uint32_t current_call = 0;
  std::uint32_t outer_call = 0;
  // Of a frame.
  std::uint32_t outer_frame = 0;
  std::uint32_t code = 0;
  std::uint32_t instruction = 0;
  std::uint32_t owner = 0;  ///< In 3.11, whether it is the outermost of its call.
  std::uint32_t copy_index = 0;
  // Of a code object.
  std::uint32_t file = 0;
  std::uint32_t name = 0;
  std::uint32_t lines = 0;
  std::uint32_t first_line = 0;
  std::uint32_t bytecode = 0;
  std::uint32_t copies = 0;  ///< Without the lock, each thread has its own bytecode.
  // Of other objects.
  std::uint32_t type = 0;
  std::uint32_t type_name = 0;
  std::uint32_t length = 0;
  std::uint32_t bytes = 0;
  std::uint32_t text_state = 0;
  std::uint32_t ascii_text = 0;
};

}  // namespace perfsym::core
