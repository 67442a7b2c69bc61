#include "record/event_spec.h"

#include <fmt/format.h>
#include <time.h>
#include <unistd.h>

#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/input_stream.h"
#include "base/text.h"
#include "record/thread_registers.h"
#include "recording/tracing_data.h"

namespace perfsym::core {
namespace {

// Each in the order of the kernel's numbers, with its other names after '|'.
constexpr std::string_view kHardwareEvents =
    "cycles|cpu-cycles instructions cache-references cache-misses branches|branch-instructions branch-misses "
    "bus-cycles stalled-cycles-frontend stalled-cycles-backend ref-cycles";
constexpr std::string_view kSoftwareEvents =
    "cpu-clock task-clock page-faults|faults context-switches|cs cpu-migrations|migrations minor-faults major-faults "
    "alignment-faults emulation-faults dummy";

std::optional<std::uint64_t> number_among(std::string_view list, std::string_view name) {
  const std::vector<std::string_view> events = split(list, ' ');
  const auto found = std::ranges::find_if(
      events, [&](std::string_view names) { return std::ranges::count(split(names, '|'), name) > 0; });
  return found == events.end() ? std::nullopt : std::optional<std::uint64_t>(found - events.begin());
}

std::string read_tracefs(const std::string& path) {
  const std::string content = read_small_file("/sys/kernel/tracing/" + path);
  return content.empty() ? read_small_file("/sys/kernel/debug/tracing/" + path) : content;
}

}  // namespace

std::optional<EventSpec> EventSpec::named(std::string_view name) {
  if (name.find_first_of("/*?{. ") != std::string_view::npos) return std::nullopt;
  std::vector<std::string_view> parts = split(name, ':');
  EventSpec event{std::string(name)};
  perf_event_attr& attributes = event.attributes;
  if (const std::string_view modifiers = parts.back();
      parts.size() > 1 && modifiers.find_first_not_of("ukp") == std::string_view::npos) {
    const auto has = [&](char letter) { return std::ranges::count(modifiers, letter); };
    attributes.exclude_kernel = has('u') > 0 && has('k') == 0 ? 1 : 0;
    attributes.exclude_user = has('k') > 0 && has('u') == 0 ? 1 : 0;
    attributes.precise_ip = std::min<std::int64_t>(has('p'), 3);
    parts.pop_back();
  }
  const auto hardware = number_among(kHardwareEvents, parts.front());
  const auto software = number_among(kSoftwareEvents, parts.front());
  if (parts.size() == 1 && (hardware || software)) {
    attributes.type = hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
    attributes.config = hardware.value_or(software.value_or(0));
  } else if (const auto raw = name.starts_with('r') ? parse_hex(parts.front().substr(1)) : std::nullopt;
             raw && parts.size() == 1) {
    attributes.type = PERF_TYPE_RAW;
    attributes.config = *raw;
  } else if (parts.size() == 2 && !hardware && !software && parts.front() != "mem") {
    const std::string folder = fmt::format("events/{}/{}/", parts[0], parts[1]);
    const auto id = parse_decimal(trimmed(read_tracefs(folder + "id")));
    if (!id)
      throw Error(fmt::format("{}: there is no such tracepoint, or this user may not read /sys/kernel/tracing", name));
    attributes.type = PERF_TYPE_TRACEPOINT;
    attributes.config = *id;
    event.format = read_tracefs(folder + "format");
  } else {
    return std::nullopt;
  }
  attributes.size = PERF_ATTR_SIZE_VER5;
  attributes.sample_period = 1;
  attributes.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                           PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
                           PERF_SAMPLE_STACK_USER | (event.is_tracepoint() ? PERF_SAMPLE_RAW : 0);
  attributes.sample_regs_user = ThreadRegisters::mask_for(own_machine());
  attributes.sample_stack_user = kLargestDump;
  attributes.sample_id_all = attributes.use_clockid = attributes.exclude_callchain_user = attributes.exclude_hv = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return event;
}

std::string tracing_data_for(std::span<const EventSpec> events) {
  std::map<std::string_view, std::set<std::string_view>> systems;
  for (const EventSpec& event : events) {
    if (event.is_tracepoint()) systems[split(event.name, ':').front()].insert(event.format);
  }
  if (systems.empty()) return "";
  std::string bytes(TracingData::kMagic);
  const auto add_name = [&](std::string_view name) { bytes.append(name) += '\0'; };
  const auto add_file = [&](std::string_view content) {
    append_numbers(bytes, std::uint64_t{content.size()});
    bytes += content;
  };
  add_name("0.6");
  append_numbers(bytes, std::uint8_t{0}, std::uint8_t{sizeof(long)}, static_cast<std::uint32_t>(sysconf(_SC_PAGESIZE)));
  for (const std::string name : {"header_page", "header_event"}) {
    add_name(name);
    add_file(read_tracefs("events/" + name));
  }
  append_numbers(bytes, std::uint32_t{0}, static_cast<std::uint32_t>(systems.size()));
  for (const auto& [system, formats] : systems) {
    add_name(system);
    append_numbers(bytes, static_cast<std::uint32_t>(formats.size()));
    for (const std::string_view format : formats) add_file(format);
  }
  append_numbers(bytes, std::uint32_t{0}, std::uint32_t{0},
                 std::uint64_t{0});  // no symbols, printk formats or command lines
  return bytes;
}

}  // namespace perfsym::core
