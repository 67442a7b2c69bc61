#include "record/stack_taker.h"

namespace perfsym::core {

void StackTaker::add(RecordWriter::Sample sample, std::int32_t inner_tid, const std::function<bool()>& has_moved) {
  const ProcessMemory memory(sample.stamp.tid);
  const std::uint64_t pointer = sample.registers->stack_pointer;
  sample.stack = Bytes(stack_).first(memory.read(pointer, stack_));
  sample.is_stack_cut = sample.stack.size() == stack_.size();
  sample.interpreted = interpreted_.read(sample.stamp, inner_tid, memory);
  if (!has_moved || !has_moved()) writer_.add_sample(sample);
}

void StackTaker::add_sleeping(std::size_t event, const RecordWriter::Stamp& stamp) {
  // Its count of turns on a CPU shows whether it has run.
  ProcFile turns(stamp.path("schedstat"));
  const std::string before(turns.read());
  const std::optional<SystemCall> call = system_call_of(stamp);
  if (!call) return;
  const ThreadRegisters registers =
      ThreadRegisters::least(own_machine(), call->stack_pointer, call->instruction_pointer);
  add({event, stamp, 1, kInKernel, &registers}, stamp.inner_tid(), [&] { return turns.read() != before; });
}

}  // namespace perfsym::core
