#include "record_handlers.h"

#include "recording/side_records.h"

namespace perfsym::core {
namespace {

constexpr int kNoVirtualCpu = -1;

py::Object switch_arguments(const Record& record) {
  const SampleId id = read_sample_id(record);
  const SwitchRecord change = SwitchRecord::read(record);
  return py::tuple(id.time, id.cpu, id.pid, id.tid, change.other_pid, change.other_tid, record.machine, change.is_out,
                   change.is_out && change.is_preempted, std::max(record.machine, 0), kNoVirtualCpu);
}

py::Object throttle_arguments(const Record& record) {
  const SampleId id = read_sample_id(record);
  const Words fields = record.cursor().words(3);  // time, id, stream id
  return py::tuple(fields[0], fields[1], fields[2], id.cpu, id.pid, id.tid);
}

py::Object trace_error_arguments(const Record& record) {
  constexpr std::size_t kMessageSize = 64;
  ByteCursor body = record.cursor();
  const std::array fields{body.s32(), body.s32(), body.s32(), body.s32(), body.s32()};  // type, code, cpu, pid, tid
  const std::uint32_t version = body.u32();
  const std::uint64_t ip = body.u64();
  const std::uint64_t time = version >= 1 ? body.u64() : 0;
  const std::string_view message = text_until_nul(body.take(std::min(body.left(), kMessageSize)));
  const std::int32_t machine = version >= 2 ? body.s32() : 0;
  const std::int32_t virtual_cpu = version >= 2 ? body.s32() : kNoVirtualCpu;
  return py::tuple(fields[0], fields[1], fields[2], fields[3], fields[4], ip, time, py::from(message),
                   static_cast<int>(record.mode()), machine, virtual_cpu);
}

}  // namespace

void call_record_handler(const Record& record, const py::Object& handlers) {
  const auto call = [&](const char* name, py::Object (*arguments)(const Record&)) {
    if (PyObject* handler = PyDict_GetItemString(handlers.get(), name))
      py::call(py::Object::borrowed(handler), arguments(record));
  };
  if (record.type == PERF_RECORD_SWITCH || record.type == PERF_RECORD_SWITCH_CPU_WIDE)
    call("context_switch", switch_arguments);
  if (record.type == PERF_RECORD_THROTTLE) call("throttle", throttle_arguments);
  if (record.type == PERF_RECORD_UNTHROTTLE) call("unthrottle", throttle_arguments);
  if (record.type == abi::kAuxtraceError) call("auxtrace_error", trace_error_arguments);
}

}  // namespace perfsym::core
