#include "recording/event.h"

#include <fmt/format.h>

#include <array>

#include "base/byte_cursor.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

constexpr std::array kHardwareNames{
    "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
    "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
constexpr std::array kSoftwareNames{"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
                                    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
                                    "emulation-faults", "dummy"};

std::string modifiers_of(const Event& event) {
  using enum abi::AttrFlag;
  std::string letters;
  if (event.has(exclude_kernel) || event.has(exclude_user) || event.has(exclude_hypervisor)) {
    if (!event.has(exclude_kernel)) letters += 'k';
    if (!event.has(exclude_user)) letters += 'u';
    if (!event.has(exclude_hypervisor)) letters += 'h';
  }
  letters.append((event.has(precise_low) ? 1 : 0) + (event.has(precise_high) ? 2 : 0), 'p');
  return letters.empty() ? "" : ":" + letters;
}

}  // namespace

std::uint64_t mirrored_bits(std::uint64_t word) {
  std::uint64_t mirrored = 0;
  for (unsigned bit = 0; bit < 64; ++bit) mirrored |= (word >> bit & 1U) << (63 - bit);
  return mirrored;
}

Event Event::from_attributes(Bytes attributes, std::endian order) {
  std::array<std::byte, PERF_ATTR_SIZE_VER4> known{};
  std::ranges::copy(clamped(attributes, 0, known.size()), known.begin());
  ByteCursor cursor(known, order);
  Event event;
  event.attributes.assign(attributes.begin(), attributes.end());
  event.order = order;
  event.type = cursor.u32();
  cursor.skip(4);  // size
  event.config = cursor.u64();
  event.period_or_frequency = cursor.u64();
  event.sample_type = cursor.u64();
  event.read_format = cursor.u64();
  event.flags = order == std::endian::big ? mirrored_bits(cursor.u64()) : cursor.u64();
  cursor.skip(24);  // wake-up, breakpoint type, config1, config2
  event.branch_sample_type = cursor.u64();
  event.user_register_mask = cursor.u64();
  event.stack_dump_size = cursor.u32();
  event.clock_id = cursor.s32();
  event.interrupt_register_mask = cursor.u64();
  return event;
}

bool Event::counts_time() const {
  return origin == Origin::timed || is_bpf_off_cpu() ||
         (type == PERF_TYPE_SOFTWARE && (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK));
}

std::string_view Event::bare_name() const {
  const std::string_view whole = (on_all_cores != nullptr ? *on_all_cores : *this).name;
  return is_tracepoint() ? whole : whole.substr(0, whole.find(':'));
}

std::string Event::default_name() const {
  const std::uint64_t hardware = config & PERF_HW_EVENT_MASK;
  if (type == PERF_TYPE_HARDWARE && hardware < kHardwareNames.size()) {
    return kHardwareNames[hardware] + modifiers_of(*this);
  }
  if (type == PERF_TYPE_SOFTWARE && config < kSoftwareNames.size()) return kSoftwareNames[config] + modifiers_of(*this);
  if (type == PERF_TYPE_RAW) return fmt::format("raw 0x{:x}{}", config, modifiers_of(*this));
  if (is_tracepoint()) return fmt::format("tracepoint-{}", config);
  return fmt::format("type-{}/config=0x{:x}/", type, config);
}

std::string Event::name_on_any_core() const {
  const std::vector<std::string_view> parts = split(name, '/');
  const bool names_core_kind =
      (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE) && config >> PERF_PMU_TYPE_SHIFT != 0;
  if (parts.size() != 3) return names_core_kind ? name : "";
  const bool is_core_unit =
      parts[0].starts_with("cpu_") || parts[0].starts_with("armv") || parts[0].starts_with("apple_");
  // One number means different things on different cores.
  const bool is_number = parts[1].starts_with("event=") || parts[1].starts_with("config=") ||
                         (parts[1].starts_with('r') && parse_hex(parts[1].substr(1)));
  if ((!is_core_unit && !names_core_kind) || is_number) return "";
  return fmt::format("{}{}{}", parts[1], parts[2].empty() || parts[2].starts_with(':') ? "" : ":", parts[2]);
}

}  // namespace perfsym::core
