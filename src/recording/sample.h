#pragma once

#include <optional>
#include <vector>

#include "base/thread_state.h"
#include "recording/event_table.h"
#include "recording/record.h"

namespace perfsym::core {

struct SampledRegisters {
  [[nodiscard]] bool is_present() const { return abi != PERF_SAMPLE_REGS_ABI_NONE; }
  [[nodiscard]] bool is_32_bit() const { return (abi & PERF_SAMPLE_REGS_ABI_32) != 0; }
  /// By the kernel's register number.
  [[nodiscard]] std::optional<std::uint64_t> get(unsigned number) const {
    if (number >= 64 || (mask >> number & 1U) == 0) return std::nullopt;
    return values[std::popcount(mask & ((std::uint64_t{1} << number) - 1))];
  }

  std::uint64_t abi = PERF_SAMPLE_REGS_ABI_NONE;
  std::uint64_t mask = 0;
  Words values;
};

struct Branch {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  bool mispredicted = false;
  bool predicted = false;
  bool in_transaction = false;
  bool aborted = false;
  bool not_taken = false;
  unsigned cycles = 0;
  unsigned type = 0;
  unsigned speculation = 0;
  unsigned new_type = 0;
};

/// The latest branch first.
class BranchStack {
 public:
  BranchStack() = default;
  BranchStack(Words words, std::endian order) : words_(words), order_(order) {}

  [[nodiscard]] std::size_t size() const { return words_.size() / 3; }
  Branch operator[](std::size_t index) const;

 private:
  Words words_;
  std::endian order_ = std::endian::native;
};

/// Who, when and where: the fields that samples share with the kernel's other records.
struct SampleId {
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::int32_t cpu = -1;
  std::uint64_t time = 0;
  std::uint64_t id = 0;
  std::uint64_t stream_id = 0;
};

/// A sample's fields. Those that its event lacks keep their defaults. Views point into the record.
struct Sample : SampleId {
  const Event* event = nullptr;
  CpuMode mode = CpuMode::unknown;
  ThreadState state = ThreadState::none;  ///< If it has one, it stands for the `period` nanoseconds from its time.
  std::uint16_t misc = 0;
  std::uint64_t ip = 0;
  std::uint64_t address = 0;
  std::uint64_t period = 0;
  Bytes counters;
  Words call_chain;
  Bytes raw;
  BranchStack branches;
  SampledRegisters user_registers;
  Bytes stack_dump;
  Bytes unwinding_note;        ///< What `compact` has left in its place.
  bool stack_was_cut = false;  ///< The dump is full, so the stack may go on.
  std::uint64_t weight = 0;
  std::uint16_t instruction_latency = 0;
  std::uint16_t retire_latency = 0;
  std::uint64_t data_source = 0;
  std::uint64_t transaction = 0;
  SampledRegisters interrupt_registers;
  std::uint64_t physical_address = 0;
  std::uint64_t cgroup = 0;
  std::uint64_t data_page_size = 0;
  std::uint64_t code_page_size = 0;
  std::string_view branch_kind;  ///< Of a branch in a trace, in perf's words.
};

struct CounterValue {
  std::uint64_t value = 0;
  std::uint64_t id = 0;
  std::uint64_t time_enabled = 0;
  std::uint64_t time_running = 0;
  std::uint64_t lost = 0;
};

inline std::uint64_t offset_of_ip(const Event& event) { return event.has(PERF_SAMPLE_IDENTIFIER) ? 8 : 0; }

// These throw CorruptInput.

/// From the start of a sample or the end of another record of the kernel.
SampleId read_sample_id(const Record& record);
/// Sets the event and the time of a record of the kernel, and the thread of a sample. False if it has no time.
bool identify(Record& record, const EventTable& events);
/// Of a sample; 0 if it has none.
inline std::uint64_t read_ip(const Record& record) {
  const Event& event = *record.event;
  return event.has(PERF_SAMPLE_IP) ? ByteCursor(record.body, record.order, offset_of_ip(event)).u64() : 0;
}
Sample read_sample(const Record& record);
/// Quicker if `sample` still holds one of the same event.
void read_sample(const Record& record, Sample& sample);
/// Where in a sample's body its chain and its user registers and stack lie, or would lie.
struct StackFields {
  std::size_t chain_start = 0, chain_end = 0, registers_start = 0, dump_start = 0, dump_end = 0;
};
StackFields find_stack_fields(const Record& record);
/// `counters` is that field of a sample of `event`.
std::vector<CounterValue> read_counters(const Event& event, Bytes counters);
/// The body of a record of the kernel without its trailing sample id.
ByteCursor without_sample_id(const Record& record);

}  // namespace perfsym::core
