#include "samples/sample_filter.h"

#include "base/text.h"

namespace perfsym::core {
namespace {

bool is_within(const std::vector<SampleFilter::Interval>& intervals, std::uint64_t value) {
  return intervals.empty() || std::ranges::any_of(intervals, [&](const auto& interval) {
           return value >= interval.first && value <= interval.last;
         });
}

template <class Set, class Value>
bool is_among(const Set& allowed, const Value& value) {
  return allowed.empty() || allowed.contains(value);
}

}  // namespace

bool SampleFilter::allows_cpu(std::int32_t cpu) const { return is_within(cpus, static_cast<std::uint32_t>(cpu)); }

bool SampleFilter::allows(const Event& candidate) const {
  const std::string& name = candidate.name;
  return event.empty() || name == event ||
         (name.starts_with(event) &&
          (name[event.size()] == '/' || (name[event.size()] == ':' && !candidate.is_tracepoint())));
}

bool SampleFilter::allows(const SampleId& id, std::string_view comm) const {
  return is_among(pids, id.pid) && is_among(tids, id.tid) && allows_cpu(id.cpu) && is_within(times, id.time) &&
         is_among(comms, comm);
}

bool SampleFilter::allows(const Location& location, Symbolizer& symbolizer) const {
  const std::string_view dso = location.image == nullptr ? "[unknown]" : location.image->name();
  if (!is_among(dsos, dso) && !is_among(dsos, base_name(dso))) return false;
  const auto is_wanted = [&](const SourceFrame& frame) {
    return symbols.contains(frame.name) || symbols.contains(frame.stored_name);
  };
  return symbols.empty() || std::ranges::any_of(symbolizer.resolve(location).frames, is_wanted);
}

}  // namespace perfsym::core
