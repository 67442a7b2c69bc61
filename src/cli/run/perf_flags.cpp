#include "cli/run/perf_flags.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <bit>

#include "base/error.h"
#include "base/input_stream.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/run/process.h"
#include "record/event_rings.h"

namespace perfsym::core {
namespace {

std::uint64_t kernel_setting(const std::string& name, std::uint64_t otherwise) {
  return parse_decimal(trimmed(read_small_file("/proc/sys/kernel/perf_event_" + name))).value_or(otherwise);
}

void check_permission() {
  const int error = EventRings::refusal(false);
  if (error == 0) return;
  if (const std::uint64_t level = kernel_setting("paranoid", 0); level > 2 && error == EACCES)
    throw Error(
        fmt::format("kernel.perf_event_paranoid is {}, which lets only root record; allow it with: sudo sysctl "
                    "kernel.perf_event_paranoid=2",
                    level));
  throw Error(
      fmt::format("the kernel refuses to record ({}); a container needs --cap-add PERFMON, or a seccomp profile that "
                  "allows perf_event_open",
                  std::generic_category().message(error)));
}

std::string help_of_perf() {
  const std::string cure = "install linux-perf (Debian), linux-tools-$(uname -r) (Ubuntu) or perf (Fedora, Arch)";
  try {
    std::string help = output_of({"perf", "record", "-h"});
    if (help.find("--call-graph") != std::string::npos) return help;
  } catch (const FileError& error) {
    throw Error(fmt::format("these options need perf ({}); {}", error.what(), cure));
  }
  throw Error("the perf on PATH cannot record with this kernel; " + cure);
}

/// For each CPU, the best first. Only root may lock more than its limit, and in a container not even that.
std::vector<std::uint64_t> buffer_sizes() {
  const auto cpus = static_cast<std::uint64_t>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN)));
  const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const std::uint64_t wanted =
      std::bit_floor(std::clamp(512 * limits::kMebibyte / cpus, 2 * limits::kMebibyte, 16 * limits::kMebibyte));
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  const std::uint64_t granted = std::max(kernel_setting("mlock_kb", 516) * 1024, 2 * page) - page;
  std::vector<std::uint64_t> sizes{
      wanted, std::min(wanted, std::bit_floor(granted + std::min<std::uint64_t>(limit.rlim_cur / cpus, wanted))),
      std::min(wanted, std::bit_floor(granted))};
  if (geteuid() != 0) sizes.erase(sizes.begin());
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

std::vector<PerfFlags> events_for(const RecorderOptions& options) {
  const std::string rate =
      std::to_string(std::min<std::uint64_t>(options.rate, kernel_setting("max_sample_rate", options.rate)));
  const bool has_own_event = passes(options, {"-e", "--event"});
  PerfFlags plain;
  if (!has_own_event) plain.words = {"-e", "cpu-clock"};
  if (!passes(options, {"-c", "--count"})) plain.words.insert(plain.words.end(), {"-F", rate});
  if (!options.wants_waits) return {plain};
  // -F would thin out the scheduler's events too.
  std::vector<std::string> clock{"-e", fmt::format("cpu-clock/freq={},name=cpu-clock/", rate)};
  std::vector<PerfFlags> choices(2, {has_own_event ? std::vector<std::string>() : clock});
  choices[0].words.insert(choices[0].words.end(), {"-e", "sched:sched_switch", "-e", "sched:sched_waking"});
  choices[1].words.insert(choices[1].words.end(), {"-e", "context-switches/period=1,name=context-switches/"});
  choices[1].lacks =
      "the scheduler cannot be traced, so it is unknown who ended a wait, and whether it was for a disk; that takes "
      "root and tracefs";
  plain.lacks =
      "this user may not trace the scheduler, so waits have their times but no stacks or wakers; run as root, or for "
      "the stacks: sudo sysctl kernel.perf_event_paranoid=1";
  if (EventRings::refusal(true) != 0) choices.clear();
  choices.push_back(plain);
  return choices;
}

}  // namespace

bool passes(const RecorderOptions& options, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(options.passed_on, [&](const std::string& word) {
    return std::ranges::any_of(names, [&](std::string_view option) {
      return word.starts_with(option) &&
             (option.size() == 2 || word.size() == option.size() || word[option.size()] == '=');
    });
  });
}

std::vector<PerfFlags> perf_flags_for(const RecorderOptions& options) {
  const std::string help = help_of_perf();
  check_permission();
  std::vector<std::string> common{"--no-buffering", "--switch-events"};
  // Linux 7.3 refuses such a user any call chain that does not leave the kernel out, and perf does not fall back.
  for (const char* option : {"--all-user", "--user-callchains"}) {
    if (EventRings::refusal(true) != 0 && help.find(option) != std::string::npos) common.emplace_back(option);
  }
  if (!passes(options, {"-k", "--clockid"})) common.insert(common.end(), {"-k", "mono"});
  if (help.find("--buildid-mmap") != std::string::npos && EventRings::gives_build_ids())
    common.emplace_back("--buildid-mmap");
  // Watching for BPF programs makes perf take a second to stop.
  if (help.find("bpf-event") != std::string::npos && !passes(options, {"-a", "--all-cpus"}))
    common.emplace_back("--no-bpf-event");
  common.insert(common.end(), options.passed_on.begin(), options.passed_on.end());

  std::vector<PerfFlags> choices;
  for (const PerfFlags& events : events_for(options)) {
    for (const std::uint64_t buffer : buffer_sizes()) {
      std::vector<std::string>& words = choices.emplace_back(events).words;
      // A buffer must hold the samples of some moments, and switches come far more often than ticks.
      const std::uint64_t dump = std::clamp<std::uint64_t>(buffer / (options.wants_waits ? 1024 : 32), 8192, 65528);
      if (!passes(options, {"-g", "--call-graph"}))
        words.insert(words.end(), {"--call-graph", fmt::format("dwarf,{}", dump)});
      if (!passes(options, {"-m", "--mmap-pages"}))
        words.insert(words.end(), {"-m", fmt::format("{}K", buffer / 1024)});
      words.insert(words.end(), common.begin(), common.end());
    }
  }
  return choices;
}

}  // namespace perfsym::core
