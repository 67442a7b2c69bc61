#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <string_view>

/// The parts of the perf.data format that <linux/perf_event.h> of Linux 6.1 lacks.
namespace perfsym::core::abi {

inline constexpr std::size_t kRecordHeaderSize = 8;

enum RecordType : std::uint16_t {
  kCallchainDeferred = 22,
  kFirstToolRecord = 64,  ///< These and later ones come from the recorder, and have no sample id.
  kHeaderAttr = 64,
  kHeaderEventType = 65,
  kHeaderTracingData = 66,
  kHeaderBuildId = 67,
  kFinishedRound = 68,
  kIdIndex = 69,
  kAuxtraceInfo = 70,
  kAuxtrace = 71,
  kAuxtraceError = 72,
  kEventUpdate = 78,
  kTimeConv = 79,
  kHeaderFeature = 80,
  kCompressed = 81,
  kFinishedInit = 82,
  kCompressed2 = 83,
  kLastToolRecord = 86,
  kFirstSimpleperfRecord = 32768,
  kSimpleperfKallsyms = 32769,
  kSimpleperfPiece = 32772,
  kSimpleperfLastPiece = 32773,
  kSimpleperfEventIds = 32774,
  kSimpleperfTracingData = 32777,
  kLastSimpleperfRecord = 32778,
};

enum Feature : std::uint8_t {
  kTracingData = 1,
  kBuildIds = 2,
  kHostname = 3,
  kOsRelease = 4,
  kVersion = 5,
  kArch = 6,
  kCpuCount = 7,
  kCpuDescription = 8,
  kCpuId = 9,
  kTotalMemory = 10,
  kCommandLine = 11,
  kEventDescriptions = 12,
  kAuxtraceIndex = 18,
  kSampleTimes = 21,
  kDirectoryFormat = 24,
  kCompression = 27,
  kClockData = 29,
  kSimpleperfFiles = 128,
  kSimpleperfInfo = 129,
  kSimpleperfFiles2 = 132,
  kPerfsymNotes = 250,
};

/// The entries of the feature kPerfsymNotes.
enum class Note : std::uint8_t { damage = 1, rewritten_file };

/// Bit numbers in the flags of an event's attributes.
enum class AttrFlag : std::uint8_t {
  inherit = 1,
  exclude_user = 4,
  exclude_kernel = 5,
  exclude_hypervisor = 6,
  frequency = 10,
  precise_low = 15,
  precise_high = 16,
  sample_id_all = 18,
  exclude_user_callchain = 22,
  use_clock_id = 25,
  context_switch = 26,
  build_id = 34,
  defer_callchain = 38,
};

/// perfsym's own record, in the snapshot of a process: an address, and the bytes there.
inline constexpr std::uint32_t kStackMemory = 0x7073;
/// How the version of a recording starts that perfsym has made itself.
inline constexpr std::string_view kOwnRecorder = "perfsym ";
/// perfsym's own: the offset of the header's empty section of event types, while a file is being written.
inline constexpr std::uint64_t kUnfinished = 1;
inline constexpr std::uint64_t kContextUserDeferred = -std::uint64_t{640};
inline constexpr std::uint64_t kBranchCounters = std::uint64_t{1} << 19;
inline constexpr std::uint64_t kRegistersAbiSimd = 4;
inline constexpr std::uint16_t kMiscBuildIdSize = 1U << 15U;

}  // namespace perfsym::core::abi
