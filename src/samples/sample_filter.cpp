#include "samples/sample_filter.h"

#include "base/error.h"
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

class OriginFilter final : public Transform {
 public:
  explicit OriginFilter(const SampleFilter& filter) : filter_(filter) {}

  void add(const Parcel& sample) override {
    const Event& event = sample.job.event();
    // With --off-cpu there is no other event to choose.
    if ((event.origin == Event::Origin::off_cpu || filter_.allows(event)) &&
        filter_.allows(sample.id, sample.job.view->comm))
      next->add(sample);
  }

 private:
  const SampleFilter& filter_;
};

}  // namespace

std::unique_ptr<Transform> filter_by_origin(const SampleFilter& filter) {
  return std::make_unique<OriginFilter>(filter);
}

SampleFilter SampleFilter::for_recording(const Metadata& metadata) const {
  SampleFilter settled = *this;
  for (const auto& [first, last] : time_shares) {
    if (!metadata.sample_times) throw Error("it does not state its first and last time, so --time needs seconds");
    const std::uint64_t start = metadata.sample_times->first;
    const std::uint64_t end = metadata.sample_times->second;
    const auto time_at = [&](double share) {
      return start + static_cast<std::uint64_t>(std::min(share, 1.0) * static_cast<double>((end - start) & INT64_MAX));
    };
    settled.times.push_back({time_at(first), last >= 1 ? end : time_at(last) - 1});
  }
  return settled;
}

bool SampleFilter::allows_cpu(std::int32_t cpu) const { return is_within(cpus, static_cast<std::uint32_t>(cpu)); }

bool SampleFilter::allows(const Event& candidate) const {
  const auto names = [&](std::string_view name, std::string_view wanted) {
    if (!name.starts_with(wanted)) return false;
    const std::string_view rest = name.substr(wanted.size());
    return rest.empty() || rest.starts_with('/') ||
           ((rest.starts_with(':') || rest.starts_with(',')) && !candidate.is_tracepoint());
  };
  const std::string_view wanted = std::string_view(event).substr(0, event.size() - (event.ends_with('/') ? 1 : 0));
  return event.empty() || names(candidate.name, wanted) ||
         (candidate.on_all_cores != nullptr && names(candidate.on_all_cores->name, wanted));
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
