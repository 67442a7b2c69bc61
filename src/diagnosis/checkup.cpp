#include "diagnosis/checkup.h"

#include <map>

#include "base/text.h"
#include "query/chain_verdicts.h"

namespace perfsym::core {
namespace {

using Binary = Profile::Binary;

class Examiner {
 public:
  Examiner(const Profile& profile, Checkup& checkup) : profile_(profile), checkup_(checkup) {
    for (const PlaceId place : profile.places.ids()) {
      conditions_.add(condition_of(place));
      has_generated_code_ |= profile.binary_of(place).is_generated;
    }
  }

  void examine(const Profile::Root& root, std::span<const PlaceId> places, std::uint64_t samples,
               const ChainVerdict& chain) {
    constexpr std::size_t kKernelChainLimit = 127;
    ++stack_;
    samples_ = samples;
    bool is_complete = !is_cut(root.end);
    if (root.end == StackEnd::recorded) {
      if (chain.skips_after != nullptr && !chain.is_cut)
        charge(Finding::kFramelessLeaf, chain.skips_after, &Finding::skipped_callers);
      if (chain.is_cut) {
        charge(Finding::kNoFramePointers, chain.lost_in, &Finding::cut_stacks);
        is_complete = false;
      } else if (places.size() == kKernelChainLimit) {
        charge(Finding::kChainLimit, nullptr, &Finding::cut_stacks);
        is_complete = false;
      }
    } else if (!is_complete) {
      charge(name_of(root.end), blames_file(root.end) && !places.empty() ? &profile_.binary_of(places.back()) : nullptr,
             &Finding::cut_stacks);
    }
    checkup_.samples += samples;
    checkup_.stacks += root.end == StackEnd::no_stack_recorded ? 0 : samples;
    checkup_.complete_stacks += root.end != StackEnd::no_stack_recorded && is_complete ? samples : 0;
    if (root.end == StackEnd::dump_too_small)
      checkup_.dump_size = std::max<std::uint64_t>(checkup_.dump_size, profile_.events[root.event].dump_size);
    for (std::size_t depth = 0; depth < places.size(); ++depth) {
      const Condition& place = conditions_[places[depth]];
      checkup_.frames += samples * place.frames;
      checkup_.named_frames += samples * place.named_frames;
      // A stack is charged once for a cause, and most callers lie in the file of their callee.
      if (depth < 2 || !place.has_causes_of(conditions_[places[depth - 1]])) examine_frame(place, depth, chain);
    }
  }

  void finish() {
    for (auto& [key, entry] : entries_) checkup_.findings.push_back(std::move(entry.finding));
  }

 private:
  using Count = std::uint64_t Finding::*;
  struct Entry {
    Finding finding;
    std::uint64_t stack = 0;
    std::vector<Count> charged;  ///< For that stack.
  };

  /// What holds for a place in any stack.
  struct Condition {
    [[nodiscard]] bool has_causes_of(const Condition& other) const {
      return binary == other.binary && reason == other.reason && lacks_lines == other.lacks_lines &&
             interprets == other.interprets;
    }

    const Binary* binary = nullptr;
    std::uint32_t frames = 0;
    std::uint32_t named_frames = 0;
    Reason reason = Reason::none;

    bool lacks_lines = false;
    bool interprets = false;
  };

  Entry& entry_for(std::string_view cause, const Binary* binary) {
    const Finding finding =
        binary == nullptr ? Finding{cause}
                          : Finding{cause, binary->path, binary->build_id, binary->is_generated, binary->has_names};
    return entries_.try_emplace({cause, finding.binary}, Entry{finding}).first->second;
  }

  void charge(std::string_view cause, const Binary* binary, Count count) {
    Entry*& known = known_entries_[{cause.data(), binary}];
    if (known == nullptr) known = &entry_for(cause, binary);
    Entry& entry = *known;
    if (std::exchange(entry.stack, stack_) != stack_) entry.charged.clear();
    const bool harms =
        count == &Finding::unnamed_innermost || count == &Finding::cut_stacks || count == &Finding::skipped_callers;
    for (const Count each : {count, harms ? &Finding::harmed : count}) {
      if (std::ranges::find(entry.charged, each) != entry.charged.end()) continue;
      entry.charged.push_back(each);
      entry.finding.*each += samples_;
    }
  }

  [[nodiscard]] Condition condition_of(PlaceId place) const {
    const Profile::Definition& host = profile_.host_of(place);
    Condition condition{&profile_.binary_of(place), profile_.places[place].frame_count, 0, host.reason};
    for (const Profile::Frame& frame : profile_.frames_of(place))
      condition.named_frames += profile_.definition_of(frame).name.empty() ? 0 : 1;
    condition.lacks_lines = host.reason == Reason::none && condition.binary->lacks_debug_info;
    condition.interprets = host.name == "_PyEval_EvalFrameDefault";
    return condition;
  }

  void examine_frame(const Condition& place, std::size_t depth, const ChainVerdict& chain) {
    const Binary* binary = place.binary;
    const Reason reason = place.reason;
    // The kernel follows whatever a function without a frame pointer has left in that register.
    if (depth > 0 && chain.lost_in != nullptr && (reason == Reason::no_mapping || reason == Reason::not_code))
      return charge(Finding::kNoFramePointers, chain.lost_in, &Finding::unnamed_callers);
    if (reason != Reason::none) {
      // One setting hides the kernel and all its modules.
      charge(name_of(reason), reason == Reason::kallsyms_restricted ? nullptr : binary,
             depth == 0 ? &Finding::unnamed_innermost : &Finding::unnamed_callers);
    }
    if (reason == Reason::none && !binary->inference.empty()) charge(binary->inference, binary, &Finding::uncertain);
    if (reason == Reason::none && binary->is_doubted) charge(Finding::kUnprovenFile, binary, &Finding::uncertain);
    if (place.lacks_lines) charge(Finding::kNoDebugInfo, binary, &Finding::without_lines);
    // Without its help, all of a Python program is one function of the interpreter.
    if (place.interprets && !has_generated_code_) charge(Finding::kInterpreter, binary, &Finding::unnamed_callers);
  }

  const Profile& profile_;
  Checkup& checkup_;
  std::map<std::pair<std::string_view, std::string_view>, Entry> entries_;
  HashMap<std::pair<const char*, const Binary*>, Entry*> known_entries_;
  Rows<PlaceId, Condition> conditions_;
  bool has_generated_code_ = false;
  std::uint64_t stack_ = 0;
  std::uint64_t samples_ = 0;
};

}  // namespace

Checkup examine(const Profile& profile) {
  Checkup checkup{.needed_dump_size = profile.deepest_cut_stack, .binaries = profile.used_binaries()};
  Examiner examiner(profile, checkup);
  const ChainVerdicts chains(profile);
  std::vector<PlaceId> places;
  for (const NodeId id : profile.nodes.ids()) {
    const Profile::Node& node = profile.nodes[id];
    if (node.self.samples == 0) continue;
    const Profile::Root& root = profile.stack_of(node, places);
    if (!profile.events[root.event].is_only_states) examiner.examine(root, places, node.self.samples, chains.of(id));
  }
  examiner.finish();
  for (const auto& [cause, count] : {std::pair(Finding::kLostSamples, &Profile::Recording::lost_records),
                                     {Finding::kLostTrace, &Profile::Recording::trace_gaps}}) {
    Finding finding{cause};
    for (const Profile::Recording& recording : profile.recordings) finding.harmed += recording.*count;
    if (finding.harmed > 0) checkup.findings.push_back(finding);
  }
  std::ranges::stable_sort(checkup.findings, std::greater(), [](const Finding& finding) {
    // A missing caller or line costs less than a missing function or a cut stack.
    const std::uint64_t cost =
        100 * finding.harmed + 10 * (finding.uncertain + finding.unnamed_callers) + finding.without_lines;
    return std::tuple(cost, finding.harmed, finding.unnamed_innermost, finding.uncertain, finding.unnamed_callers,
                      finding.without_lines);
  });
  return checkup;
}

}  // namespace perfsym::core
