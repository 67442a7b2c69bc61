#include "samples/scheduler_events.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"

namespace perfsym::core {

SchedulerEvents::SchedulerEvents(const Metadata& metadata) : has_switch_records(metadata.has_switch_records()) {
  is_own = metadata.is_own();
  record_line = !is_own ? kRecordLine : has_switch_records ? "sudo perfsym run --wall" : "perfsym run --wall";
  const TracingData formats = TracingData::read(metadata.tracing_data);
  for (const Event& event : metadata.events.all()) {
    const TracingData::Format* format =
        event.is_tracepoint() && event.has(PERF_SAMPLE_RAW) ? formats.format_with_id(event.config) : nullptr;
    const auto field = [&](std::string_view name) { return format == nullptr ? std::nullopt : format->number(name); };
    const bool is_software = event.type == PERF_TYPE_SOFTWARE;
    Meaning meaning;
    if (event.name.starts_with("sched:sched_switch") ||
        (is_software && event.config == PERF_COUNT_SW_CONTEXT_SWITCHES)) {
      meaning = {Role::leaving, field("prev_pid"), field("prev_state"), field("next_pid")};
    } else if (event.name.starts_with("sched:sched_wak") && field("pid")) {
      meaning = {.role = Role::waking, .thread = field("pid"), .flags = field("common_flags")};
    } else if (event.is_bpf_off_cpu()) {
      meaning.role = Role::whole_wait;
    } else if (event.counts_time() || event.name.find("cycles") != std::string::npos) {
      meaning.role = Role::cpu_time;
    }
    if (model == nullptr && (meaning.role == Role::leaving || meaning.role == Role::whole_wait)) model = &event;
    are_thinned |= (meaning.role == Role::leaving || meaning.role == Role::waking) && event.is_thinned();
    meanings.push_back(meaning);
  }
  if (!has_switch_records && model == nullptr)
    throw Error(fmt::format("it does not show when threads waited; record with: {}", record_line));
  is_system_wide = metadata.command_line.size() > 1 && metadata.command_line[1] == "sched";
  // perf's own options end where the program's start, but only `--` shows where that is.
  for (const std::string& word : metadata.command_line) {
    if (word == "--") break;
    is_system_wide |= word == "-a" || word == "-ag" || word == "--all-cpus";
    follows_whole_processes &= word != "-t" && word != "-C" && !word.starts_with("--tid") && !word.starts_with("--cpu");
  }
}

std::string SchedulerEvents::shortcomings(bool wants_running, bool wants_wakers) const {
  std::vector<std::string_view> lacks;
  const bool has_states =
      std::ranges::any_of(meanings, [](const Meaning& meaning) { return meaning.state.has_value(); });
  if (!has_switch_records && !has(Role::leaving)) {
    lacks.emplace_back("BPF has summed its waits, so they have no states, and the short ones no times");
  } else {
    if (!has_switch_records && !(is_system_wide && has_states))
      lacks.emplace_back("it does not say when threads came back, so each wait lasts until its thread is next seen");
    if (!has(Role::leaving)) lacks.emplace_back("waits have no stacks");
    if (!has_states) lacks.emplace_back("waiting for a disk counts as sleeping");
    if (!has(Role::waking) && wants_wakers) lacks.emplace_back("it does not say who ended a wait");
    if (!has(Role::waking) && wants_running) lacks.emplace_back("the time from waking to running counts as sleeping");
  }
  if (are_thinned) lacks.emplace_back("-F or -c has thinned out the scheduler's events, so many waits lack theirs");
  if (wants_running && !has(Role::cpu_time)) lacks.emplace_back("running has no stacks");
  return lacks.empty() ? "" : fmt::format("{}; record with: {}", fmt::join(lacks, "; "), record_line);
}

ThreadState state_after_switch(std::uint64_t kernel_state) {
  constexpr std::uint64_t kUninterruptible = 2;
  constexpr std::uint64_t kDead = 0x30;
  constexpr std::uint64_t kOldIdle = 0x402;
  if ((kernel_state & 0xffU) == 0) return ThreadState::runnable;
  if ((kernel_state & kDead) != 0) return ThreadState::none;
  return (kernel_state & kUninterruptible) != 0 && kernel_state != kOldIdle ? ThreadState::disk : ThreadState::sleeping;
}

}  // namespace perfsym::core
