#pragma once

#include <string>

#include "pipeline/pipeline.h"

namespace perfsym::core {

/// A gzipped `perftools.profiles.Profile` with all events. `run` sends the session's samples to a sink.
std::string pprof_profile(Session& session, const std::function<void(SampleSink&)>& run);

}  // namespace perfsym::core
