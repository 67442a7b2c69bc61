#include "diagnosis/checkup.h"

#include <map>

#include "base/text.h"
#include "query/chain_verdicts.h"

namespace perfsym::core {
namespace {

/// The bytes from the stack pointer to the top of its mapping, or 0.
std::uint64_t stack_in_use(const StackedSample& sample, const Architecture& architecture) {
  for (unsigned number = 0; number < architecture.sampled_registers.size(); ++number) {
    if (architecture.sampled_registers[number].dwarf_number != static_cast<int>(architecture.stack_pointer)) continue;
    const RuntimeAddress pointer{sample.user_registers.get(number).value_or(0)};
    if (const Mapping* stack = sample.view->user.find(pointer)) return stack->end - pointer;
  }
  return 0;
}

class Examiner {
 public:
  Examiner(CodeKnowledge& code, const Profile& profile, Checkup& checkup)
      : code_(code), profile_(profile), checkup_(checkup) {
    std::set<const Image*> images;
    for (const Profile::Place& place : profile.places) {
      if (place.location == nullptr) {
        conditions_.emplace_back();
        continue;
      }
      images.insert(place.location->image);
      conditions_.push_back(condition_of(place));
    }
    images.erase(nullptr);
    for (const Image* image : images) {
      has_generated_code_ |= image->kind() == Image::Kind::generated;
      if (const Runtime* runtime = Runtime::of_file(image->name())) checkup.runtimes.insert(runtime);
    }
  }

  void examine(const Profile::Root& root, std::span<const std::uint32_t> places, std::uint64_t samples,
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
      charge(name_of(root.end), blames_file(root.end) && !places.empty() ? image_at(places.back()) : nullptr,
             &Finding::cut_stacks);
    }
    checkup_.samples += samples;
    checkup_.stacks += root.end == StackEnd::no_stack_recorded ? 0 : samples;
    checkup_.complete_stacks += root.end != StackEnd::no_stack_recorded && is_complete ? samples : 0;
    if (root.end == StackEnd::dump_too_small)
      checkup_.dump_size = std::max<std::uint64_t>(checkup_.dump_size, root.event->stack_dump_size);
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
      return image == other.image && reason == other.reason && lacks_lines == other.lacks_lines &&
             interprets == other.interprets;
    }

    const Image* image = nullptr;
    std::uint32_t frames = 0;
    std::uint32_t named_frames = 0;
    Reason reason = Reason::none;
    bool is_inferred = false;
    bool is_doubted = false;
    bool lacks_lines = false;
    bool interprets = false;
  };

  [[nodiscard]] const Image* image_at(std::uint32_t place) const { return profile_.places[place].location->image; }

  Entry& entry_for(std::string_view cause, const Image* image) {
    if (image == nullptr) return entries_.try_emplace({cause, ""}, Entry{{cause}}).first->second;
    const Finding finding{cause, image->name(), image->build_id(), image->kind() == Image::Kind::generated,
                          image->failure() == Reason::none};
    return entries_.try_emplace({cause, finding.binary}, Entry{finding}).first->second;
  }

  void charge(std::string_view cause, const Image* image, Count count) {
    Entry*& known = known_entries_[{cause.data(), image}];
    if (known == nullptr) known = &entry_for(cause, image);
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

  Condition condition_of(const Profile::Place& place) {
    const Image* image = place.location->image;
    const SourceFrame& function = place.resolution->function();
    Condition condition{image, static_cast<std::uint32_t>(place.frames().size()), 0, place.resolution->reason};
    for (const SourceFrame& frame : place.frames()) condition.named_frames += frame.name.empty() ? 0 : 1;
    if (condition.reason != Reason::none) return condition;
    const auto [doubted, is_new] = is_doubted_.try_emplace(image);
    if (is_new) doubted->second = !image->doubt().empty();
    condition.is_doubted = doubted->second;
    condition.is_inferred = !image->inference().empty();
    condition.lacks_lines = image->kind() == Image::Kind::file && !image->is_vdso() && function.position.file.empty() &&
                            code_.symbolizer.debug_info(*image) == nullptr && image->go_table() == nullptr;
    condition.interprets = function.name == "_PyEval_EvalFrameDefault";
    return condition;
  }

  void examine_frame(const Condition& place, std::size_t depth, const ChainVerdict& chain) {
    const Image* image = place.image;
    const Reason reason = place.reason;
    // The kernel follows whatever a function without a frame pointer has left in that register.
    if (depth > 0 && chain.lost_in != nullptr && (reason == Reason::no_mapping || reason == Reason::not_code))
      return charge(Finding::kNoFramePointers, chain.lost_in, &Finding::unnamed_callers);
    if (reason != Reason::none) {
      // One setting hides the kernel and all its modules.
      charge(name_of(reason), reason == Reason::kallsyms_restricted ? nullptr : image,
             depth == 0 ? &Finding::unnamed_innermost : &Finding::unnamed_callers);
    }
    if (place.is_inferred) charge(image->inference(), image, &Finding::uncertain);
    if (place.is_doubted) charge(Finding::kUnprovenFile, image, &Finding::uncertain);
    if (place.lacks_lines) charge(Finding::kNoDebugInfo, image, &Finding::without_lines);
    // Without its help, all of a Python program is one function of the interpreter.
    if (place.interprets && !has_generated_code_) charge(Finding::kInterpreter, image, &Finding::unnamed_callers);
  }

  CodeKnowledge& code_;
  const Profile& profile_;
  Checkup& checkup_;
  std::map<std::pair<std::string_view, std::string_view>, Entry> entries_;
  HashMap<std::pair<const char*, const Image*>, Entry*> known_entries_;
  HashMap<const Image*, bool> is_doubted_;
  std::vector<Condition> conditions_;  ///< By place.
  bool has_generated_code_ = false;
  std::uint64_t stack_ = 0;
  std::uint64_t samples_ = 0;
};

}  // namespace

void CheckupSink::add(WorkerSlot worker_slot, const StackedSample& sample) {
  Aggregator::add(worker_slot, sample);
  if (sample.stack->end != StackEnd::dump_too_small) return;
  const Architecture* architecture =
      architecture_named(recording_.metadata().architecture, sample.user_registers.is_32_bit());
  const std::uint64_t needed = architecture == nullptr ? 0 : stack_in_use(sample, *architecture);
  const std::lock_guard lock(mutex_);
  checkup_.needed_dump_size = std::max(checkup_.needed_dump_size, needed);
}

Checkup CheckupSink::conclude() {
  Profile profile = finish();
  profile.canonicalize();
  examine(profile, [](const Profile::Root&) { return true; }, code_, recording_, checkup_);
  return std::move(checkup_);
}

void examine(const Profile& profile, const Profile::RootTest& counts, CodeKnowledge& code, const Recording& recording,
             Checkup& checkup) {
  Examiner examiner(code, profile, checkup);
  const ChainVerdicts chains(profile, code);
  std::vector<std::uint32_t> places;
  for (std::size_t index = 0; index < profile.nodes.size(); ++index) {
    const Profile::Node& node = profile.nodes[index];
    if (node.self.samples == 0) continue;
    const Profile::Root& root = profile.stack_of(node, places);
    if (counts(root)) examiner.examine(root, places, node.self.samples, chains.of(index));
  }
  examiner.finish();
  if (const std::uint64_t lost = recording.damage().lost(); lost > 0)
    checkup.findings.push_back({.cause = Finding::kLostSamples, .harmed = lost});
  if (const std::uint64_t gaps = recording.damage().trace_gaps; gaps > 0)
    checkup.findings.push_back({.cause = Finding::kLostTrace, .harmed = gaps});
  std::ranges::stable_sort(checkup.findings, std::greater(), [](const Finding& finding) {
    return std::tuple(finding.harmed, finding.unnamed_innermost, finding.uncertain, finding.unnamed_callers,
                      finding.without_lines);
  });
}

}  // namespace perfsym::core
