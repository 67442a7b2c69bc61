#include "recording/damage.h"

#include "base/text.h"

namespace perfsym::core {

std::vector<std::string> Damage::warnings() const {
  std::vector<std::string> lines;
  if (!truncation.empty()) lines.push_back(truncation);
  if (lost() > 0) {
    lines.push_back(counted(lost(), "sample") +
                    " lost while recording; try a lower rate (-F, -c) or, with perf, a larger buffer (-m)");
  }
  if (throttlings > 0) {
    lines.push_back("the kernel throttled sampling " + counted(throttlings, "time") +
                    "; try a lower rate (perf record -F)");
  }
  if (trace_gaps > 0) lines.emplace_back("some of the trace was lost or is damaged");
  if (unfinished_records > 0)
    lines.emplace_back("perf record -z did not write the very last records; all others are read");
  if (unknown_records > 0) lines.push_back("skipped " + counted(unknown_records, "record") + " of unknown type");
  if (late_records > 0) lines.push_back(counted(late_records, "record") + " came too late to be put in time order");
  return lines;
}

}  // namespace perfsym::core
