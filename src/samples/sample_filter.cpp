#include "samples/sample_filter.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

bool is_within(const std::vector<SampleFilter::Interval>& intervals, std::uint64_t value) {
  return intervals.empty() || std::ranges::any_of(intervals, [&](const auto& interval) {
           return value >= interval.first && value <= interval.last;
         });
}

class OriginFilter final : public Transform {
 public:
  OriginFilter(SampleFilter& filter, SampleFilter::Interval& span) : filter_(filter), span_(span) {}

  void add(const PendingSample& sample) override {
    const Event& event = sample.job.event();
    span_ = {std::min(span_.first, sample.id.time), std::max(span_.last, sample.id.time)};
    filter_.start_at(sample.id.time);
    if (filter_.allows(event) && filter_.allows(sample.id, sample.job.view->comm)) next->add(sample);
  }

 private:
  SampleFilter& filter_;
  SampleFilter::Interval& span_;
};

bool is_named(const Event& candidate, std::string_view wanted) {
  if (wanted.ends_with('/')) wanted.remove_suffix(1);
  if (candidate.on_all_cores != nullptr && is_named(*candidate.on_all_cores, wanted)) return true;
  if (!candidate.name.starts_with(wanted)) return false;
  const std::string_view rest = std::string_view(candidate.name).substr(wanted.size());
  return rest.empty() || rest.starts_with('/') ||
         ((rest.starts_with(':') || rest.starts_with(',')) && !candidate.is_tracepoint());
}

}  // namespace

std::unique_ptr<Transform> filter_by_origin(SampleFilter& filter, SampleFilter::Interval& span) {
  return std::make_unique<OriginFilter>(filter, span);
}

SampleFilter SampleFilter::for_recording(const Metadata& metadata) const {
  SampleFilter settled = *this;
  for (const auto& [first, last] : time_shares) {
    if (!metadata.sample_times) throw Error("its records have no times, so --time cannot choose among them");
    const std::uint64_t start = metadata.sample_times->first;
    const std::uint64_t end = metadata.sample_times->second;
    const auto time_at = [&](double share) {
      return start + static_cast<std::uint64_t>(std::min(share, 1.0) * static_cast<double>((end - start) & INT64_MAX));
    };
    settled.times.push_back({time_at(first), last >= 1 ? end : time_at(last) - 1});
  }
  std::ranges::sort(settled.times, {}, &Interval::first);
  if (metadata.sample_times) settled.start_at(metadata.sample_times->first);
  return settled;
}

void SampleFilter::start_at(std::uint64_t start) {
  const auto absolute = [&](Time time) { return saturating_add(time.nanoseconds, time.is_relative ? start : 0); };
  for (const auto& [first, last] : time_ranges) times.push_back({absolute(first), absolute(last)});
  if (!std::exchange(time_ranges, {}).empty()) std::ranges::sort(times, {}, &Interval::first);
}

void SampleFilter::choose_among(std::span<const Event* const> known) {
  for (std::string_view rest = event; !rest.empty();) {
    // An event's own name may hold commas, so the longest that fits comes first.
    std::string_view name = rest;
    while (std::ranges::none_of(known, [&](const Event* one) { return is_named(*one, trimmed(name)); })) {
      if (name.find(',') == std::string_view::npos) {
        std::string names;
        for (const Event* one : known) names += (names.empty() ? "" : ", ") + one->name;
        throw Error(fmt::format("no event is named {}; it has {}", name, names));
      }
      name = name.substr(0, name.rfind(','));
    }
    events.emplace_back(trimmed(name));
    rest.remove_prefix(std::min(rest.size(), name.size() + 1));
  }
}

bool SampleFilter::allows_cpu(std::int32_t cpu) const { return is_within(cpus, static_cast<std::uint32_t>(cpu)); }

std::size_t SampleFilter::rank_of(const Event& candidate) const {
  const auto found = std::ranges::find_if(events, [&](const std::string& name) { return is_named(candidate, name); });
  return static_cast<std::size_t>(found - events.begin());
}

bool SampleFilter::allows(const SampleId& id, std::string_view comm) const {
  return is_within(times, id.time) && allows_task(id, comm);
}

bool SampleFilter::allows_task(const SampleId& id, std::string_view comm) const {
  // Each is asked, so that it notes what it has met.
  const std::array passes{pids.allows(id.pid), tids.allows(id.tid), comms.empty() || comms.contains(trimmed(comm))};
  return passes == std::array{true, true, true} && allows_cpu(id.cpu);
}

bool SampleFilter::allows(const Location& location, Symbolizer& symbolizer) const {
  const std::string_view dso = location.image == nullptr ? "[unknown]" : location.image->name();
  if (!dsos.allows(dso) && !dsos.allows(base_name(dso))) return false;
  bool has_symbol = symbols.empty();
  if (!has_symbol) {
    for (const SourceFrame& frame : symbolizer.resolve(location).frames)
      has_symbol |= symbols.contains(frame.name) || symbols.contains(frame.stored_name);
  }
  return has_symbol;
}

std::vector<std::string> SampleFilter::unmatched() const {
  std::vector<std::string> warnings;
  pids.add_warnings("--pid", warnings);
  tids.add_warnings("--tid", warnings);
  comms.add_warnings("--comms", warnings);
  dsos.add_warnings("--dsos", warnings);
  symbols.add_warnings("--symbols", warnings);
  return warnings;
}

void SampleFilter::forget_matches() {
  for (Choices<std::int32_t>* ids : {&pids, &tids}) ids->forget_matches();
  for (Names* names : {&comms, &dsos, &symbols}) names->forget_matches();
}

}  // namespace perfsym::core
