#include "trace/trace_sampler.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

Event traced_event(const Metadata& metadata, Event::Origin origin, std::uint64_t period, bool has_call_chains) {
  const Event& tracing = metadata.events.all().front();
  const bool is_branches = origin == Event::Origin::traced_branches;
  Event event{.origin = origin,
              .type = PERF_TYPE_HARDWARE,
              .config = is_branches ? PERF_COUNT_HW_BRANCH_INSTRUCTIONS : PERF_COUNT_HW_INSTRUCTIONS,
              .period_or_frequency = period,
              .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD |
                             (tracing.sample_type & (PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)),
              .flags = tracing.flags & ~(std::uint64_t{1} << static_cast<unsigned>(abi::AttrFlag::frequency))};
  if (is_branches) event.sample_type |= PERF_SAMPLE_ADDR;
  if (has_call_chains) event.sample_type |= PERF_SAMPLE_CALLCHAIN;
  event.name = event.default_name();
  return event;
}

MadeSample sample_in(const TracedRun& run, const Event& event, std::uint64_t ip) {
  MadeSample made{.view = run.view};
  static_cast<SampleId&>(made.sample) = {.pid = run.pid, .tid = run.tid, .cpu = run.cpu, .time = run.time};
  made.sample.event = &event;
  made.sample.mode = run.mode;
  made.sample.ip = ip;
  made.sample.period = event.period_or_frequency;
  return made;
}

std::string_view branch_name(TracedRun::Branch branch) {
  constexpr std::array kNames{"", "jmp", "jcc", "call", "return", "iret", "syscall", "hw int"};
  return kNames.at(static_cast<std::size_t>(branch));
}

}  // namespace

TraceSampling TraceSampling::parse(std::string_view text) {
  constexpr std::uint64_t kUsualPeriod = 100;
  TraceSampling sampling;
  for (std::string_view rest = text; !rest.empty();) {
    const char letter = rest.front();
    rest.remove_prefix(1);
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    if (letter == 'b') {
      sampling.branches = true;
    } else if (letter == 'g') {
      sampling.call_stacks = true;
    } else if (letter == 'i') {
      rest.remove_prefix(digits.size());
      if (!digits.empty() && !rest.starts_with('i')) {
        throw Error(fmt::format("--itrace={}: only periods in instructions are supported, such as i100i", text));
      }
      if (!digits.empty()) rest.remove_prefix(1);
      sampling.instruction_period =
          digits.empty() ? kUsualPeriod : std::max<std::uint64_t>(1, parse_decimal(digits).value_or(UINT64_MAX));
    } else if (letter != 'e') {  // errors are always reported
      throw Error(fmt::format("--itrace={}: '{}' is not supported; b, iNi and g are", text, letter));
    }
  }
  return sampling;
}

TraceSampler::TraceSampler(TraceSampling sampling, const Metadata& metadata, MadeEvents& events) : sampling_(sampling) {
  if (sampling.instruction_period > 0) {
    instructions_ = &events.add(
        traced_event(metadata, Event::Origin::traced_instructions, sampling.instruction_period, sampling.call_stacks));
  }
  if (sampling.branches) branches_ = &events.add(traced_event(metadata, Event::Origin::traced_branches, 1, false));
}

void TraceSampler::add(const TracedRun& run, std::deque<MadeSample>& samples) {
  ThreadState& thread = threads_[run.thread_or_cpu()];
  if (run.kind == TracedRun::Kind::exception) {
    if (thread.previous) thread.previous->branch = run.branch;
    return;
  }
  if (branches_ != nullptr) add_branch(run, thread, samples);
  if (sampling_.call_stacks) follow_calls(run, thread);
  if (run.kind != TracedRun::Kind::instructions) {
    thread.previous.reset();
    return;
  }
  if (instructions_ != nullptr) add_instructions(run, thread, samples);
  thread.previous = run;
}

void TraceSampler::add_branch(const TracedRun& run, const ThreadState& thread, std::deque<MadeSample>& samples) const {
  const bool goes_on = run.kind == TracedRun::Kind::instructions;
  const auto& previous = thread.previous;
  if (previous ? goes_on && previous->branch == TracedRun::Branch::none : !goes_on) return;
  MadeSample made = previous ? sample_in(*previous, *branches_, (previous->end - previous->last_size).value)
                             : sample_in(run, *branches_, 0);
  made.sample.address = goes_on ? run.start.value : 0;
  made.sample.branch_kind = previous ? branch_name(previous->branch) : "tr strt";
  if (!goes_on) made.sample.branch_kind = "tr end";
  samples.push_back(std::move(made));
}

void TraceSampler::follow_calls(const TracedRun& run, ThreadState& thread) {
  std::vector<std::uint64_t>& stack = thread.return_addresses;
  if (run.kind == TracedRun::Kind::trace_lost) stack.clear();
  if (thread.previous && thread.previous->branch == TracedRun::Branch::call && stack.size() < limits::kStackDepth) {
    stack.push_back(thread.previous->end.value);
  }
  // A return can also be hidden in a gap, or skip frames as longjmp does.
  if (run.kind == TracedRun::Kind::instructions &&
      (!thread.previous || thread.previous->branch == TracedRun::Branch::return_from_call)) {
    const auto caller = std::find(stack.rbegin(), stack.rend(), run.start.value);
    if (caller != stack.rend()) stack.erase(std::next(caller).base(), stack.end());
  }
}

void TraceSampler::add_instructions(const TracedRun& run, ThreadState& thread, std::deque<MadeSample>& samples) const {
  RuntimeAddress address = run.start;
  for (std::uint32_t index = 0; index < run.count; ++index, address = address + instruction_size(run, address)) {
    if (++thread.instructions < sampling_.instruction_period) continue;
    thread.instructions = 0;
    MadeSample made = sample_in(run, *instructions_, address.value);
    if (sampling_.call_stacks) {
      made.call_chain = {address.value};
      bool is_in_kernel = run.mode == CpuMode::kernel;
      for (auto caller = thread.return_addresses.rbegin(); caller != thread.return_addresses.rend(); ++caller) {
        if (is_in_kernel && run.view->user.find({*caller}) != nullptr) {
          made.call_chain.push_back(PERF_CONTEXT_USER);
          is_in_kernel = false;
        }
        made.call_chain.push_back(*caller);
      }
    }
    samples.push_back(std::move(made));
  }
}

}  // namespace perfsym::core
