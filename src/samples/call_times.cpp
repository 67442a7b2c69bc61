#include <fmt/format.h>
#include <sys/mman.h>

#include <map>
#include <set>

#include "base/error.h"
#include "base/limits.h"
#include "base/parts.h"
#include "recording/tracing_data.h"
#include "samples/recording_end.h"
#include "samples/system_calls.h"
#include "samples/timing.h"

namespace perfsym::core {
namespace {

/// What a 64-bit kernel runs 32-bit programs as.
std::string narrow_architecture(const std::string& architecture) {
  const std::map<std::string, std::string> narrow{{"x86_64", "x86"}, {"aarch64", "arm"},     {"ppc64", "ppc"},
                                                  {"s390x", "s390"}, {"riscv64", "riscv32"}, {"mips64", "mips"}};
  return narrow.contains(architecture) ? narrow.at(architecture) : architecture;
}

/// By any of its files, or else by its vdso. None while nothing shows it.
std::optional<bool> is_32_bit(const AddressSpace& space) {
  if (!space.mapped().overlapping({std::uint64_t{1} << 32U}, {UINT64_MAX}).empty()) return false;
  for (const Mapping& mapping : space.mapped().overlapping({0}, {UINT64_MAX})) {
    if (mapping.image->is_vdso()) return true;
    if (const ElfFile* file = (mapping.protection & PROT_EXEC) != 0 ? mapping.image->binary() : nullptr)
      return file->word_size() == 4;
  }
  return std::nullopt;
}

/// One end of a call.
struct CallEnd {
  std::string name;  ///< Empty if a number says which system call it is.
  bool is_entry = false;
  bool nests = false;  ///< A thread is in only one system call at a time.
  std::optional<TracingData::Number> number;
};

std::string_view without_terms(std::string_view name) { return name.substr(0, name.find('/')); }

std::optional<CallEnd> end_marked_by(const Event& event, const std::set<std::string_view>& recorded,
                                     const TracingData& formats) {
  constexpr std::string_view kReturn = "__return";
  const std::string_view name = without_terms(event.name);
  const auto is_recorded = [&](const std::string& other) { return recorded.contains(other); };
  for (const auto& [own, other] :
       {std::pair<std::string, std::string>(":sys_enter", ":sys_exit"), {":sys_exit", ":sys_enter"}}) {
    const std::size_t at = name.find(own);
    if (at == std::string_view::npos || !is_recorded(std::string(name).replace(at, own.size(), other))) continue;
    const TracingData::Format* format = event.has(PERF_SAMPLE_RAW) ? formats.format_with_id(event.config) : nullptr;
    CallEnd end{std::string(name.substr(std::min(name.size(), at + own.size() + 1))), own == ":sys_enter", false,
                format == nullptr ? std::nullopt : format->number("id")};
    if (!end.name.empty() || end.number) return end;
  }
  const bool is_return = name.ends_with(kReturn);
  const std::string entry(name.substr(0, name.size() - (is_return ? kReturn.size() : 0)));
  if (!is_recorded(entry) || !is_recorded(entry + std::string(kReturn))) return std::nullopt;
  return CallEnd{entry, !is_return, true};
}

class CallTimes final : public Transform {
 public:
  CallTimes(const Recording& recording, MadeEvents& made, Diagnostics& diagnostics)
      : recording_(recording), made_(made), diagnostics_(diagnostics) {
    const TracingData formats = TracingData::read(recording.metadata().tracing_data);
    std::set<std::string_view> names;
    for (const Event& event : recording.metadata().events.all()) names.insert(without_terms(event.name));
    for (const Event& event : recording.metadata().events.all()) {
      if (const auto end = end_marked_by(event, names, formats)) ends_[&event] = *end;
    }
    if (ends_.empty()) {
      throw Error(
          "it has no entries with their returns; record with: perf record -g -e raw_syscalls:sys_enter -e "
          "raw_syscalls:sys_exit, or with the probes of `perf probe FUNCTION FUNCTION%return`");
    }
    if (std::ranges::any_of(ends_, [](const auto& end) { return end.first->is_thinned(); })) {
      throw Error(
          "-F or -c has thinned out its events, so entries cannot be paired with their returns; record without them");
    }
  }

  void add(const PendingSample& sample) override {
    last_time_ = std::max(last_time_, sample.id.time);
    const Record& record = sample.job.record;
    const auto found = ends_.find(record.event);
    if (found == ends_.end()) return;
    const CallEnd& end = found->second;
    const auto number =
        static_cast<std::int32_t>(end.name.empty() ? end.number->in(read_sample(record).raw, record.order) : 0);
    const Event& call = event_for(end, number, end.name.empty() && has_32_bit_calls(sample), *record.event);
    auto& open = open_[{sample.id.tid, end.nests ? &call : nullptr}];
    if (end.is_entry) {
      if (!end.nests || open.size() == limits::kStackDepth) open.clear();
      open.emplace_back(&call, sample);
      return;
    }
    // After rt_sigreturn, the return has lost its number.
    const bool is_paired = !open.empty() && (open.back().first == &call || number < 0);
    if (!is_paired && number < 0) return;
    PendingSample whole = is_paired ? open.back().second.get() : sample;
    whole.job.counted = is_paired ? open.back().first : &call;
    whole.job.state = is_paired ? ThreadState::running : ThreadState::unknown;
    whole.job.start = whole.id.time;
    whole.job.period = sample.id.time - std::min(sample.id.time, whole.id.time);
    next->add(whole);
    if (!open.empty()) open.pop_back();
  }

  [[nodiscard]] bool wants_records() const override { return true; }
  void add_record(const PendingSample& pending) override {
    const Record& record = pending.job.record;
    last_time_ = std::max(last_time_, pending.id.time);
    // An entry must not be paired with the return of a later call.
    if (record.type == PERF_RECORD_LOST) open_.clear();
    if (record.type == PERF_RECORD_COMM) is_32_bit_.erase(CommRecord::read(record).pid);
    if (record.type == PERF_RECORD_FORK) is_32_bit_.erase(TaskRecord::read(record).pid);
    if (record.type != PERF_RECORD_EXIT) return;
    const std::int32_t tid = TaskRecord::read(record).tid;
    for (auto entry = open_.lower_bound({tid, nullptr}); entry != open_.end() && entry->first.first == tid;)
      entry = open_.erase(entry);
  }

  /// A call that has not returned is often the one that is looked for.
  void finish() override {
    std::vector<PendingSample> calls;
    for (const auto& [thread, open] : open_) {
      for (const auto& [event, entry] : open) calls.emplace_back(entry.get()).job.counted = event;
    }
    std::ranges::stable_sort(calls, {}, [](const PendingSample& call) { return call.id.time; });
    const std::uint64_t end = calls.empty() ? 0 : end_of_recording(recording_, last_time_, diagnostics_);
    for (PendingSample& call : calls) {
      call.job.state = ThreadState::sleeping;
      call.job.start = call.id.time;
      call.job.period = end - call.id.time;
      next->add(call);
    }
  }

 private:
  bool has_32_bit_calls(const PendingSample& sample) {
    std::optional<bool>& known = is_32_bit_[sample.id.pid];
    if (!known) known = is_32_bit(sample.job.view->user);
    return known.value_or(false);
  }

  const Event& event_for(const CallEnd& end, std::int32_t number, bool is_narrow, const Event& model) {
    const Event*& event = calls_[{end.name, number, is_narrow}];
    if (event != nullptr) return *event;
    const std::string& architecture = recording_.metadata().architecture;
    std::string name = end.name;
    try {
      if (name.empty()) name = system_call_name(is_narrow ? narrow_architecture(architecture) : architecture, number);
    } catch (const MissingPart& error) {
      diagnostics_.warn(error.what());
    }
    if (name.empty()) name = fmt::format("{}system call {}", is_narrow ? "32-bit " : "", number);
    // An execve may return in another architecture than it was entered in.
    const Event*& named = by_name_[name];
    if (named == nullptr) named = &made_.add(timed_event(name, &model));
    return *(event = named);
  }

  const Recording& recording_;
  MadeEvents& made_;
  Diagnostics& diagnostics_;
  std::uint64_t last_time_ = 0;
  std::map<const Event*, CallEnd> ends_;
  std::map<std::tuple<std::string_view, std::int32_t, bool>, const Event*> calls_;
  std::map<std::string, const Event*> by_name_;
  HashMap<std::int32_t, std::optional<bool>> is_32_bit_;  ///< By pid.
  std::map<std::pair<std::int32_t, const Event*>, std::deque<std::pair<const Event*, HeldSample>>> open_;
};

}  // namespace

std::unique_ptr<Transform> time_calls(const Recording& recording, MadeEvents& made, Diagnostics& diagnostics) {
  return std::make_unique<CallTimes>(recording, made, diagnostics);
}

}  // namespace perfsym::core
