#pragma once

#include <deque>
#include <string>
#include <tuple>
#include <vector>

#include "base/bytes.h"
#include "base/limits.h"
#include "recording/perf_abi.h"

namespace perfsym::core {

/// One thing that was counted, and the layout of its records.
struct Event {
  /// The samples of the others are made from switches or pairs of probes, or from a trace.
  enum class Origin : std::uint8_t { recorded, timed, traced_branches, traced_instructions };

  /// Reads a perf_event_attr of any size.
  static Event from_attributes(Bytes attributes, std::endian order);

  [[nodiscard]] bool has(std::uint64_t sample_fields) const { return (sample_type & sample_fields) != 0; }
  [[nodiscard]] bool has(abi::AttrFlag flag) const { return (flags >> static_cast<unsigned>(flag) & 1U) != 0; }
  [[nodiscard]] bool is_tracepoint() const { return type == PERF_TYPE_TRACEPOINT; }
  /// perf adds such an event to carry mmap records. It has no samples.
  [[nodiscard]] bool is_dummy() const { return type == PERF_TYPE_SOFTWARE && config == PERF_COUNT_SW_DUMMY; }
  /// `perf record --off-cpu` makes its samples with BPF.
  [[nodiscard]] bool is_bpf_off_cpu() const {
    return type == PERF_TYPE_SOFTWARE && config == PERF_COUNT_SW_BPF_OUTPUT && name.starts_with("offcpu-time");
  }
  /// Whether the processor notes a sample's address before the interrupt, in which its chain is taken.
  [[nodiscard]] bool is_precise() const {
    return has(abi::AttrFlag::precise_low) || has(abi::AttrFlag::precise_high) || type >= PERF_TYPE_MAX;
  }
  /// It is made only to draw what threads did, beside another event.
  [[nodiscard]] bool is_only_states() const { return origin == Origin::timed && name == "states"; }
  /// Whether only some of its occurrences have samples, as with `perf record -F`, which applies to tracepoints too.
  [[nodiscard]] bool is_thinned() const { return has(abi::AttrFlag::frequency) || period_or_frequency > 1; }
  /// Whether its periods are nanoseconds.
  [[nodiscard]] bool counts_time() const;
  [[nodiscard]] bool has_stack_dumps() const { return has(PERF_SAMPLE_REGS_USER) && has(PERF_SAMPLE_STACK_USER); }
  [[nodiscard]] bool has_branch_call_stacks() const {
    return has(PERF_SAMPLE_BRANCH_STACK) && (branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0;
  }
  [[nodiscard]] bool has_taken_branches() const { return has(PERF_SAMPLE_BRANCH_STACK) && !has_branch_call_stacks(); }
  /// "cpu-clock" for "cpu-clock:u", which a user without privileges gets for the same request.
  [[nodiscard]] std::string_view bare_name() const;
  /// The events of two recordings count the same if this is equal.
  using Kind = std::tuple<std::string_view, bool, bool>;
  [[nodiscard]] Kind kind() const {
    return {bare_name(), has(abi::AttrFlag::exclude_user), has(abi::AttrFlag::exclude_kernel)};
  }
  /// What perf calls an event whose name was not stored.
  [[nodiscard]] std::string default_name() const;
  /// "cycles:P" for "cpu_core/cycles/P"; empty unless it is opened on one kind of core.
  [[nodiscard]] std::string name_on_any_core() const;

  std::uint32_t index = 0;
  std::string name;
  std::vector<std::uint64_t> ids;
  std::vector<std::byte> attributes;  ///< As stored.
  std::endian order = std::endian::native;
  Origin origin = Origin::recorded;
  const Event* on_all_cores = nullptr;  ///< Stands for it and its like on the other kinds of core, if there are any.

  std::uint32_t type = 0;
  std::uint64_t config = 0;
  std::uint64_t period_or_frequency = 0;
  std::uint64_t sample_type = 0;
  std::uint64_t read_format = 0;
  std::uint64_t flags = 0;
  std::uint64_t branch_sample_type = 0;
  std::uint64_t user_register_mask = 0;
  std::uint64_t interrupt_register_mask = 0;
  std::uint32_t stack_dump_size = 0;
  std::int32_t clock_id = 0;
};

/// The events whose samples are made, not recorded. References to them stay valid.
class MadeEvents {
 public:
  const Event& add(Event event) {
    // A pipe may still announce events of its own, so these are numbered apart.
    event.index = static_cast<std::uint32_t>(limits::kEvents + events_.size());
    return events_.emplace_back(std::move(event));
  }
  [[nodiscard]] const std::deque<Event>& all() const { return events_; }

 private:
  std::deque<Event> events_;
};

/// Big-endian compilers fill bit fields from the top. This gives a word of them as a little-endian one would be.
std::uint64_t mirrored_bits(std::uint64_t word);

}  // namespace perfsym::core
