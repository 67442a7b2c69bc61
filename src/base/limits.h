#pragma once

#include <cstddef>
#include <cstdint>

/// Bounds on untrusted input. docs/limits.md states them for users.
namespace perfsym::core::limits {

inline constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20;
inline constexpr std::uint64_t kGibibyte = std::uint64_t{1} << 30;

inline constexpr std::size_t kStackDepth = 32768;
inline constexpr std::size_t kWholeStackDepth = std::size_t{1} << 22U;  ///< For `stacks`.
inline constexpr std::size_t kInlineDepth = 1024;
inline constexpr std::size_t kMangledNameLength = 16384;
inline constexpr std::size_t kNameLength = 65536;
inline constexpr std::size_t kEvents = 65536;
inline constexpr std::size_t kPprofEvents = 1024;
inline constexpr std::uint64_t kTimeSteps = 100'000;
inline constexpr std::uint64_t kFramesInTimeSteps = 20'000'000;
inline constexpr std::size_t kSourceLine = 500;
inline constexpr std::size_t kDrawnMappings = 200000;
inline constexpr std::uint64_t kBinary = 64 * kGibibyte;
inline constexpr std::uint64_t kInflatedSection = 16 * kGibibyte;
inline constexpr std::uint64_t kInflatedFile = 2 * kGibibyte;
inline constexpr std::uint64_t kInflatedRecording = 256 * kGibibyte;
inline constexpr std::uint64_t kInflatedRecord = 256 * kMebibyte;
inline constexpr std::uint64_t kPayload = kGibibyte;
inline constexpr std::uint64_t kSourceFile = 256 * kMebibyte;
inline constexpr std::uint64_t kOrderingBuffer = 128 * kMebibyte;
inline constexpr std::size_t kSamplesInPage = 1'250'000;
inline constexpr std::uint64_t kCodeInPage = 192 << 10;

}  // namespace perfsym::core::limits
