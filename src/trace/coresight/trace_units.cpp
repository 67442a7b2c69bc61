#include "trace/coresight/trace_units.h"

#include <fmt/format.h>

#include <array>

#include "base/byte_cursor.h"
#include "base/error.h"

namespace perfsym::core {

TraceSetup TraceSetup::read(const Metadata& metadata) {
  constexpr std::array kKinds{"hardware", "Intel PT",     "Intel BTS",    "CoreSight",
                              "Arm SPE",  "s390 CPUM-SF", "HiSilicon PTT"};
  constexpr std::uint32_t kCoreSight = 3;
  constexpr std::uint64_t kEtmV3 = 0x3030303030303030;
  constexpr std::uint64_t kEtmV4 = 0x4040404040404040;
  constexpr std::uint64_t kEte = 0x5050505050505050;
  constexpr std::uint64_t kLatestVersion = 2;
  if (metadata.auxtrace_info.empty()) return {};
  ByteCursor cursor(as_bytes(metadata.auxtrace_info), metadata.order);
  if (const std::uint32_t kind = cursor.u32(); kind != kCoreSight)
    return {.undecodable = kKinds.at(kind < kKinds.size() ? kind : 0)};
  cursor.skip(4);
  const std::uint64_t version = cursor.u64();
  if (version > kLatestVersion) return {.undecodable = fmt::format("CoreSight (metadata version {})", version)};
  const auto cpus = static_cast<std::uint32_t>(cursor.u64());
  cursor.skip(8);  // snapshot mode
  TraceSetup setup;
  while (setup.units.size() < cpus) {
    const std::uint64_t magic = cursor.u64();
    if (magic == kEtmV3) return {.undecodable = "CoreSight ETMv3"};
    if (magic != kEtmV4 && magic != kEte) throw CorruptInput("a CPU's trace unit is of no known kind");
    TraceUnit unit{.cpu = static_cast<std::int32_t>(cursor.u64())};
    const Words values = cursor.words(version == 0 ? 7 : cursor.u64());
    const auto value = [&](std::size_t index) {
      return index < values.size() ? static_cast<std::uint32_t>(values[index]) : 0;
    };
    unit.configuration = value(0);
    unit.trace_id = value(1) & 0x7fU;
    unit.id0 = value(2);
    unit.id1 = value(3);
    unit.id2 = value(4);
    unit.id8 = value(5);
    unit.device_architecture = magic == kEte ? value(7) : 0;
    // Some recorders use ETE's layout for an ETMv4. Only ETE has this mark in place of a version.
    unit.is_ete = magic == kEte && (unit.id1 >> 8U & 0xfU) == 0xf;
    unit.shares_clock = value(magic == kEte ? 8 : 7) == 1 && metadata.time_conversion;
    setup.units.push_back(unit);
  }
  return setup;
}

}  // namespace perfsym::core
