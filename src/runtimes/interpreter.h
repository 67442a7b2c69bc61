#pragma once

#include "base/memory.h"
#include "elf/elf_file.h"

namespace perfsym::core {

/// Reads the frames of one process's interpreter from its memory.
class Interpreter {
 public:
  struct Function {
    friend auto operator<=>(const Function&, const Function&) = default;

    std::string name;
    std::string file;
    std::uint32_t first_line = 0;
  };
  struct Frame {
    const Function* function;  ///< It lives as long as the interpreter.
    std::uint32_t line = 0;
    std::uint64_t native_frame = 0;  ///< An address in the one that runs it; 0 if each has a call of its own.
  };
  virtual ~Interpreter() = default;
  /// Adds those of a thread that is not running, from the innermost. False if outer ones cannot be read.
  /// `tid` is as the process sees it.
  virtual bool read_frames(const Memory& memory, std::int32_t tid, std::vector<Frame>& frames) = 0;
};

/// Makes the interpreter of a process that has loaded some file with that bias.
using InterpreterMaker = std::function<std::unique_ptr<Interpreter>(std::uint64_t bias)>;

/// Empty if the file holds none. Throws Error for one that cannot be read, with the reason.
InterpreterMaker find_cpython(const ElfFile& file);

}  // namespace perfsym::core
