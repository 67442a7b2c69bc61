#pragma once

#include <cstdint>
#include <string_view>

namespace perfsym::core {

/// How a recording holds an interpreter's frames. Each function is mapped at an address that no process has, under the
/// path `kInterpretedPath` + NAME + '\t' + FILE + '\t' + FIRST_LINE, and a frame's address is that plus its line.
///
/// Beside a stack dump, the user part of the chain has pairs from the innermost: a frame's address, and an address in
/// the native frame that runs it, or 0 for the next call of the evaluation loop. It is stored data.
inline constexpr std::string_view kInterpretedPath = "[python] ";
inline constexpr std::uint64_t kFirstInterpreted = std::uint64_t{0x01fe} << 48U;
inline constexpr std::uint64_t kInterpretedSize = std::uint64_t{1} << 24U;
/// In place of the outer frames, where the interpreter's memory made no sense.
inline constexpr std::uint64_t kUnreadableFrames = kFirstInterpreted;

constexpr bool is_interpreted(std::uint64_t address) { return address >> 48U == kFirstInterpreted >> 48U; }

}  // namespace perfsym::core
