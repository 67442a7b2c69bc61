#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/build_id.h"
#include "base/memory.h"
#include "recording/event_table.h"

namespace perfsym::core {

struct RecordedBuildId {
  std::int32_t machine = -1;  ///< -1 for the host.
  bool in_guest = false;
  bool in_kernel = false;
  std::string path;
  BuildId id;
};

/// How a hardware counter's ticks become the recording's nanoseconds.
struct TimeConversion {
  [[nodiscard]] std::uint64_t nanoseconds(std::uint64_t ticks) const {
    if (is_short) ticks = cycles + ((ticks - cycles) & mask);
    const std::uint64_t low = ticks & ((std::uint64_t{1} << shift) - 1);
    return zero + (ticks >> shift) * multiplier + (low * multiplier >> shift);
  }

  std::uint64_t shift = 0;
  std::uint64_t multiplier = 0;
  std::uint64_t zero = 0;
  std::uint64_t cycles = 0;
  std::uint64_t mask = 0;
  bool is_short = false;
};

/// One moment on the wall clock and on the recording's clock.
struct ClockReference {
  [[nodiscard]] std::uint64_t wall_time_at(std::uint64_t recorded) const { return wall_time + (recorded - time); }

  std::uint64_t wall_time = 0;
  std::uint64_t time = 0;
};

/// The symbols of one file, as simpleperf stores them.
struct EmbeddedFile {
  struct Symbol {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::string name;
  };
  enum class Kind : std::uint8_t { kernel, module, elf, dex, symbol_map, unknown };

  std::string path;
  Kind kind = Kind::unknown;
  std::uint64_t lowest_address = 0;
  std::optional<std::uint64_t> offset_of_lowest_address;  ///< In the file; for a module, in memory.
  std::vector<Symbol> symbols;
};

/// For each file that was overwritten in place during a recording, by its inode number and path as in "12 /bin/app":
/// from when on it had its last content.
using RewrittenFiles = std::map<std::string, std::uint64_t>;

/// All that a recording says apart from its timed records. Texts are empty where it is silent.
struct Metadata {
  [[nodiscard]] bool is_own() const { return perf_version.starts_with(abi::kOwnRecorder); }
  [[nodiscard]] bool has_switch_records() const {
    return std::ranges::any_of(events.all(),
                               [](const Event& event) { return event.has(abi::AttrFlag::context_switch); });
  }

  std::endian order = std::endian::native;
  bool is_pipe = false;
  bool is_directory = false;
  std::uint64_t data_offset = 0;
  std::uint64_t data_size = 0;
  std::int64_t created = 0;  ///< The file's times, in nanoseconds since 1970.
  std::int64_t modified = 0;
  std::uint64_t first_time = 0;  ///< Of one of its first records.

  std::map<unsigned, std::pair<std::uint64_t, std::uint64_t>> feature_sections;  ///< Offsets and sizes in a file.

  EventTable events;
  std::vector<RecordedBuildId> build_ids;
  std::string hostname;
  std::string os_release;
  std::string perf_version;
  CopiedMemory stack_memory;  ///< Of a snapshot, whose stacks go on past their dumps.
  std::string architecture;
  std::string cpu_description;
  std::string cpu_id;
  std::uint32_t cpus_online = 0;
  std::uint32_t cpus_available = 0;
  std::uint64_t memory_kibibytes = 0;
  std::vector<std::string> command_line;
  std::optional<std::pair<std::uint64_t, std::uint64_t>> sample_times;
  std::optional<ClockReference> clock;
  std::optional<TimeConversion> time_conversion;
  std::string original_damage;     ///< Of the recording that it was compacted from.
  RewrittenFiles rewritten_files;  ///< As far as that is noted in it.
  std::string tracing_data;
  std::string auxtrace_info;  ///< The body of that record.
  std::string embedded_kallsyms;
  std::vector<EmbeddedFile> embedded_files;
};

}  // namespace perfsym::core
