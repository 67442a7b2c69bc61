#pragma once

#include "machine/machines.h"
#include "recording/recording.h"
#include "trace/traced_run.h"

namespace perfsym::core {

/// Turns a recording's trace into runs, while its records are replayed.
class TraceDecoder {
 public:
  virtual ~TraceDecoder() = default;
  /// Takes note of records about the trace, and ignores others. Throws CorruptInput.
  virtual void add(const Record& record, const ChunkRef& chunk) = 0;
  virtual void finish() = 0;
  /// False if nothing more can be said before further records.
  virtual bool next(TracedRun& run) = 0;
};

/// Null without a trace, and after a warning for one of a kind that is not decoded. It watches the changes of
/// `machines`, so it must live as long as they are replayed. Throws CorruptInput.
std::unique_ptr<TraceDecoder> open_trace(Recording& recording, Machines& machines, Diagnostics& diagnostics);

}  // namespace perfsym::core
