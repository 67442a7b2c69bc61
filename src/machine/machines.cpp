#include "machine/machines.h"

#include "recording/features.h"

namespace perfsym::core {

Machine& Machines::machine(std::int32_t id) {
  return id == kHostMachine ? host_ : guests_.try_emplace(id, context_, id).first->second;
}

void Machines::apply(const Record& record) {
  switch (record.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: {
      const MmapRecord mmap = MmapRecord::read(record);
      // A guest's maps that were made on the host carry the pid of its hypervisor, or 0 for the default guest.
      const bool is_from_host = record.machine == kHostMachine && mmap.mode == CpuMode::guest_kernel;
      machine(is_from_host ? std::max(mmap.pid, 0) : record.machine).on_mmap(mmap, record.time);
      break;
    }
    case PERF_RECORD_COMM: machine(record.machine).on_comm(CommRecord::read(record), record.time); break;
    case PERF_RECORD_FORK: machine(record.machine).on_fork(TaskRecord::read(record), record.time); break;
    case PERF_RECORD_EXIT: machine(record.machine).on_exit(TaskRecord::read(record)); break;
    case PERF_RECORD_KSYMBOL:
      machine(record.machine).kernel().on_symbol(KernelSymbolRecord::read(record), record.time);
      break;
    case abi::kHeaderBuildId: context_.files.add_build_id(read_build_id(record.misc, record.cursor())); break;
    default: break;
  }
}

const ViewRef& Machines::guest_view(std::int32_t machine_id, const SampleId& id) {
  if (machine_id != kHostMachine) return machine(machine_id).view(id.pid, id.tid, id.time);
  const bool has_own_files = !context_.catalog.finder().options().guest_mount.empty() && id.pid > 0;
  KernelSpace& guest = machine(guests_.contains(id.pid) || has_own_files ? id.pid : 0).kernel();
  guest.complete_from_guest_files();
  return host_.view(id.pid, id.tid, id.time, &guest);
}

}  // namespace perfsym::core
