#pragma once

#include <string>

#include "recording/record.h"

namespace perfsym::core {

/// Which records other than samples are printed.
struct ShownRecords {
  [[nodiscard]] bool any() const { return mmaps || tasks || switches || losses; }

  bool mmaps = false;
  bool tasks = false;
  bool switches = false;
  bool losses = false;
};

/// "PERF_RECORD_...", or "" if it is not shown. Throws CorruptInput.
std::string record_text(const Record& record, ShownRecords shown);

}  // namespace perfsym::core
