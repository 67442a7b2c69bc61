#pragma once

#include "machine/machine.h"

namespace perfsym::core {

/// Replays records into the host and its guests.
class Machines {
 public:
  Machines(const Metadata& metadata, ImageCatalog& catalog, const Recording* recording = nullptr)
      : context_(metadata, catalog, recording), host_(context_, kHostMachine) {}

  /// Records that change nothing are ignored. Throws CorruptInput.
  void apply(const Record& record);
  void finish() { host_.finish(); }

  /// `machine` is that of the record. The reference is valid until the next call of a method.
  const ViewRef& view(std::int32_t machine, CpuMode mode, const SampleId& id) {
    return machine == kHostMachine && !is_guest(mode) ? host_.view(id.pid, id.tid, id.time) : guest_view(machine, id);
  }

  Machine& host() { return host_; }
  ChangeLog& changes() { return context_.changes; }

 private:
  Machine& machine(std::int32_t id);
  const ViewRef& guest_view(std::int32_t machine_id, const SampleId& id);

  ReplayContext context_;
  Machine host_;
  std::map<std::int32_t, Machine> guests_;
};

}  // namespace perfsym::core
