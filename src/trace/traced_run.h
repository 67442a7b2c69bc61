#pragma once

#include "address_space/location.h"
#include "machine/machine.h"

namespace perfsym::core {

/// Instructions that one CPU executed in a row, or a break between such runs.
struct TracedRun {
  enum class Kind : std::uint8_t {
    instructions,
    trace_off,     ///< Tracing paused, as it does in the kernel when only user code is traced.
    exception,     ///< The run before was interrupted, or ended in a system call.
    trace_lost,    ///< A buffer overflowed, or its data is missing or damaged.
    code_missing,  ///< The code at `start` has no file, so the trace cannot be followed through it.
  };
  enum class Branch : std::uint8_t {
    none,
    jump,
    conditional,
    call,
    return_from_call,
    return_from_exception,
    system_call,
    interrupt
  };

  [[nodiscard]] const AddressSpace& space() const { return view->space(mode); }
  /// What its neighbours share. Where the thread is unknown, or is the idle task, each CPU counts for itself.
  [[nodiscard]] std::int64_t thread_or_cpu() const { return tid > 0 ? tid : -2 - std::int64_t{cpu}; }

  Kind kind = Kind::instructions;
  Branch branch = Branch::none;  ///< The one that was taken at its end, or the kind of exception.
  CpuMode mode = CpuMode::user;
  bool is_aarch64 = true;
  bool is_thumb = false;
  std::uint8_t last_size = 4;
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::int32_t cpu = -1;
  std::uint32_t count = 0;
  RuntimeAddress start;
  RuntimeAddress end;
  std::uint64_t time = 0;
  ViewRef view;
};

/// The length of the instruction at `address` in `run`.
unsigned instruction_size(const TracedRun& run, RuntimeAddress address);

}  // namespace perfsym::core
