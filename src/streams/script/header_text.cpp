#include "streams/script/header_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <ctime>

#include "base/text.h"

namespace perfsym::core {
namespace {

std::string local_time(std::time_t time, bool is_for_header) {
  std::tm parts{};
  std::array<char, 64> text{};
  if (localtime_r(&time, &parts) == nullptr) return "?";
  return {text.data(), std::strftime(text.data(), text.size(), is_for_header ? "%a %b %e %T %Y" : "%F %T", &parts)};
}

std::string with_microseconds(std::uint64_t time) {
  return fmt::format("{}.{:06}", time / 1'000'000'000, time % 1'000'000'000 / 1000);
}

std::string event_text(const Event& event) {
  return fmt::format(
      "name = {}, , id = {{ {} }}, type = {}, size = {}, config = {:#x}, {{ sample_period, sample_freq }} = {}, "
      "sample_type = {:#x}{}",
      event.name, fmt::join(event.ids, ", "), event.type, event.attributes.size(), event.config,
      event.period_or_frequency, event.sample_type, event.has(abi::AttrFlag::frequency) ? ", freq = 1" : "");
}

}  // namespace

std::string header_text(const Metadata& metadata) {
  std::string text = "# ========\n";
  const auto add = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) text += fmt::format("# {} : {}\n", key, printable(value));
  };
  const auto add_count = [&](std::string_view key, std::uint64_t value, std::string_view unit = "") {
    add(key, value == 0 ? "" : fmt::format("{}{}", value, unit));
  };
  if (metadata.modified != 0) add("captured on   ", local_time(metadata.modified, true));
  add("header version", "1");
  add_count("data offset   ", metadata.data_offset);
  add_count("data size     ", metadata.data_size);
  add_count("feat offset   ", metadata.data_offset + metadata.data_size);
  add("hostname", metadata.hostname);
  add("os release", metadata.os_release);
  add("perf version", metadata.perf_version);
  add("arch", metadata.architecture);
  add_count("nrcpus online", metadata.cpus_online);
  add_count("nrcpus avail", metadata.cpus_available);
  add("cpudesc", metadata.cpu_description);
  add("cpuid", metadata.cpu_id);
  add_count("total memory", metadata.memory_kibibytes, " kB");
  if (!metadata.command_line.empty()) add("cmdline", fmt::format("{} ", fmt::join(metadata.command_line, " ")));
  for (const Event& event : metadata.events.all()) add("event", event_text(event));
  if (const auto& times = metadata.sample_times) {
    add("time of first sample", with_microseconds(times->first));
    add("time of last sample", with_microseconds(times->second));
    add("sample duration", fmt::format("{:10.3f} ms", static_cast<double>(times->second - times->first) / 1e6));
  }
  return text + "# ========\n#\n";
}

std::string time_of_day(const ClockReference& clock, std::uint64_t time, bool has_nanoseconds) {
  const std::uint64_t wall_time = clock.wall_time_at(time);
  const std::string fraction = fmt::format("{:09}", wall_time % 1'000'000'000);
  return local_time(static_cast<std::time_t>(wall_time / 1'000'000'000), false) + "." +
         fraction.substr(0, has_nanoseconds ? 9 : 6);
}

}  // namespace perfsym::core
