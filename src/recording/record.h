#pragma once

#include "base/byte_cursor.h"
#include "recording/chunk.h"
#include "recording/event.h"

namespace perfsym::core {

enum class CpuMode : std::uint8_t { unknown, kernel, user, hypervisor, guest_kernel, guest_user };

constexpr bool is_guest(CpuMode mode) { return mode == CpuMode::guest_kernel || mode == CpuMode::guest_user; }
constexpr bool is_kernel(CpuMode mode) { return mode == CpuMode::kernel || mode == CpuMode::guest_kernel; }

constexpr CpuMode cpu_mode_of(std::uint16_t misc) {
  const unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
  return mode <= PERF_RECORD_MISC_GUEST_USER ? static_cast<CpuMode>(mode) : CpuMode::unknown;
}

/// A record that is not taken apart yet. Its bytes live as long as its chunk.
struct Record {
  [[nodiscard]] ByteCursor cursor() const { return {body, order}; }
  [[nodiscard]] CpuMode mode() const { return cpu_mode_of(misc); }
  [[nodiscard]] const std::byte* header() const { return body.data() - abi::kRecordHeaderSize; }

  std::uint32_t type = 0;
  std::uint16_t misc = 0;
  std::endian order = std::endian::native;
  std::int32_t machine = -1;  ///< The guest that it was injected from, or -1.
  std::int32_t pid = -1;      ///< Of a sample.
  std::int32_t tid = -1;
  Bytes body;  ///< After the header, with any payload that follows the record.
  std::uint64_t time = 0;
  const Event* event = nullptr;  ///< Null for the recorder's own records.
};

}  // namespace perfsym::core
