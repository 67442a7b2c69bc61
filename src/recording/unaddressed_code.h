#pragma once

#include <cstdint>

namespace perfsym::core {

/// What perfsym's own recorder counts without knowing its address gets one that no kernel has. It is stored data.
inline constexpr std::uint64_t kInKernel = 0xfffe000000000000;
inline constexpr std::uint64_t kUnsampled = kInKernel + 0x1000;

}  // namespace perfsym::core
