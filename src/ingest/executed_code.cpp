#include "ingest/executed_code.h"

#include "base/error.h"
#include "base/interruption.h"

namespace perfsym::core {
namespace {

void count_range(ExecutedCode& code, const Location& first, const Location& last, const Location* origin) {
  // Records that the processor has dropped or doubled make ranges that cannot have run.
  constexpr std::uint64_t kLongestRange = 1 << 20;
  if (first.image != nullptr && first.image == last.image && last.offset - first.offset <= kLongestRange)
    ++code.entered_ranges[{&first, &last, origin}];
}

class BranchSink : public SampleSink {
 public:
  explicit BranchSink(LocationTable& locations) : locations_(locations) {}

  [[nodiscard]] Needs needs() const override { return {.callers = false}; }
  void prepare(unsigned workers, unsigned /*slots*/) override { parts.resize(workers); }
  void add(WorkerSlot worker_slot, const StackedSample& sample) override {
    constexpr unsigned kWrongPath = 1;
    if (!sample.event->has_taken_branches()) return;
    ExecutedCode& code = parts[worker_slot.worker];
    ++code.samples[&locate(sample, {sample.ip}, locations_)];
    const Location* later_source = nullptr;
    for (std::size_t index = 0; index < sample.branches.size(); ++index) {
      const Branch branch = sample.branches[index];
      if (branch.speculation == kWrongPath || branch.not_taken) continue;
      const Location& source = locate(sample, {branch.from}, locations_);
      const Location& target = locate(sample, {branch.to}, locations_);
      code.branches[{&source, &target}] += {1, branch.mispredicted ? 1U : 0U};
      if (later_source != nullptr && has_every_branch(*sample.event)) count_range(code, target, *later_source, &source);
      later_source = &source;
    }
  }

  std::vector<ExecutedCode> parts;

 private:
  /// Between two calls, say, any jumps may lie.
  static bool has_every_branch(const Event& event) {
    constexpr std::uint64_t kSomeKinds = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
                                         PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND |
                                         PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL;
    return (event.branch_sample_type & PERF_SAMPLE_BRANCH_ANY) != 0 || (event.branch_sample_type & kSomeKinds) == 0;
  }

  LocationTable& locations_;
};

void add_trace(ExecutedCode& code, SampleSource& source, LocationTable& locations, bool joins_untaken) {
  struct OpenRange {
    const Location* first = nullptr;
    const Location* last = nullptr;
    RuntimeAddress end;
    bool has_jumped = false;
    const Location* origin = nullptr;
  };
  HashMap<std::int64_t, OpenRange> open;
  for (TracedRun run; source.next_run(run);) {
    check_interruption();
    OpenRange& range = open[run.thread_or_cpu()];
    const bool has_run = run.kind == TracedRun::Kind::instructions &&
                         source.filter().allows({run.pid, run.tid, run.cpu, run.time}, run.view->comm);
    const Location* first = has_run ? &locations.at(run.space(), run.start, is_kernel(run.mode)) : nullptr;
    const bool goes_on =
        joins_untaken && has_run && range.first != nullptr && !range.has_jumped && range.end == run.start;
    if (range.first != nullptr && !goes_on) count_range(code, *range.first, *range.last, range.origin);
    if (range.has_jumped && has_run) ++code.branches[{range.last, first}].times;
    range = !has_run ? OpenRange()
                     : OpenRange{goes_on ? range.first : first,
                                 &locations.at(run.space(), run.end - run.last_size, is_kernel(run.mode)), run.end,
                                 run.branch != TracedRun::Branch::none, goes_on ? range.origin : range.last};
  }
  for (const auto& [thread, range] : open) {
    if (range.first != nullptr) count_range(code, *range.first, *range.last, range.origin);
  }
}

}  // namespace

void ExecutedCode::add(const Workload& workload, bool joins_untaken) {
  SampleSource& source = workload.source;
  if (source.has_trace()) return add_trace(*this, source, workload.code.locations, joins_untaken);
  if (std::ranges::none_of(source.events(), &Event::has_taken_branches))
    throw Error(source.recording().name() +
                ": it has neither branch records nor a trace; record with -b, or with -e cs_etm//");
  BranchSink sink(workload.code.locations);
  run_pipeline(workload, sink);
  for (const ExecutedCode& part : sink.parts) {
    for (const auto& [ends, count] : part.branches) branches[ends] += count;
    for (const auto& [ends, count] : part.entered_ranges) entered_ranges[ends] += count;
    for (const auto& [location, count] : part.samples) samples[location] += count;
  }
}

ExecutedCode::Pairs ExecutedCode::ranges() const {
  Pairs sums;
  for (const auto& [range, times] : entered_ranges) sums[{range[0], range[1]}].times += times;
  return sums;
}

}  // namespace perfsym::core
