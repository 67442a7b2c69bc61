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
    for (const Profile::Place& place : profile.places) images.insert(place.location->image);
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
    for (std::size_t depth = 0; depth < places.size(); ++depth)
      examine_frame(profile_.places[places[depth]], depth, chain);
    examine_interpreter(places);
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

  [[nodiscard]] const Image* image_at(std::uint32_t place) const { return profile_.places[place].location->image; }

  void charge(std::string_view cause, const Image* image, Count count) {
    const std::string_view binary = image == nullptr ? "" : image->name();
    const auto [found, is_new] = entries_.try_emplace({cause, binary});
    Entry& entry = found->second;
    if (is_new) entry.finding = {cause, binary};
    if (is_new && image != nullptr)
      entry.finding = {cause, binary, image->build_id(), image->kind() == Image::Kind::generated,
                       image->failure() == Reason::none};
    if (std::exchange(entry.stack, stack_) != stack_) entry.charged.clear();
    const bool harms =
        count == &Finding::unnamed_innermost || count == &Finding::cut_stacks || count == &Finding::skipped_callers;
    for (const Count each : {count, harms ? &Finding::harmed : count}) {
      if (std::ranges::find(entry.charged, each) != entry.charged.end()) continue;
      entry.charged.push_back(each);
      entry.finding.*each += samples_;
    }
  }

  void examine_frame(const Profile::Place& place, std::size_t depth, const ChainVerdict& chain) {
    const Image* image = place.location->image;
    const Reason reason = place.resolution->reason;
    for (const SourceFrame& frame : place.resolution->frames) {
      checkup_.frames += samples_;
      checkup_.named_frames += frame.name.empty() ? 0 : samples_;
    }
    // The kernel follows whatever a function without a frame pointer has left in that register.
    if (depth > 0 && chain.lost_in != nullptr && (reason == Reason::no_mapping || reason == Reason::not_code))
      return charge(Finding::kNoFramePointers, chain.lost_in, &Finding::unnamed_callers);
    if (reason != Reason::none) {
      // One setting hides the kernel and all its modules.
      charge(name_of(reason), reason == Reason::kallsyms_restricted ? nullptr : image,
             depth == 0 ? &Finding::unnamed_innermost : &Finding::unnamed_callers);
      return;
    }
    if (!image->inference().empty()) charge(image->inference(), image, &Finding::uncertain);
    const auto [doubted, is_new] = is_doubted_.try_emplace(image);
    if (is_new) doubted->second = !image->doubt().empty();
    if (doubted->second) charge(Finding::kUnprovenFile, image, &Finding::uncertain);
    const bool could_have_lines = image->kind() == Image::Kind::file && !image->is_vdso();
    if (could_have_lines && place.resolution->function().position.file.empty() &&
        code_.symbolizer.debug_info(*image) == nullptr && image->go_table() == nullptr)
      charge(Finding::kNoDebugInfo, image, &Finding::without_lines);
  }

  /// Without its help, all of a Python program is one function of the interpreter.
  void examine_interpreter(std::span<const std::uint32_t> places) {
    const auto interprets = [&](std::uint32_t place) {
      return profile_.places[place].resolution->function().name == "_PyEval_EvalFrameDefault";
    };
    const auto found = std::ranges::find_if(places, interprets);
    if (found != places.end() && !has_generated_code_)
      charge(Finding::kInterpreter, image_at(*found), &Finding::unnamed_callers);
  }

  CodeKnowledge& code_;
  const Profile& profile_;
  Checkup& checkup_;
  std::map<std::pair<std::string_view, std::string_view>, Entry> entries_;
  HashMap<const Image*, bool> is_doubted_;
  bool has_generated_code_ = false;
  std::uint64_t stack_ = 0;
  std::uint64_t samples_ = 0;
};

}  // namespace

void CheckupSink::add(Seat seat, const StackedSample& sample) {
  Aggregator::add(seat, sample);
  if (sample.stack->end != StackEnd::dump_too_small) return;
  const Architecture* architecture =
      architecture_named(recording_.metadata().architecture, sample.user_registers.is_32_bit());
  const std::uint64_t needed = architecture == nullptr ? 0 : stack_in_use(sample, *architecture);
  const std::lock_guard lock(mutex_);
  checkup_.dump_size = std::max<std::uint64_t>(checkup_.dump_size, sample.event->stack_dump_size);
  checkup_.needed_dump_size = std::max(checkup_.needed_dump_size, needed);
}

Checkup CheckupSink::conclude() {
  Profile profile = finish();
  profile.canonicalize();
  Examiner examiner(code_, profile, checkup_);
  const ChainVerdicts chains(profile, code_);
  std::vector<std::uint32_t> places;
  for (std::size_t index = 0; index < profile.nodes.size(); ++index) {
    const Profile::Node& node = profile.nodes[index];
    if (node.self.samples == 0) continue;
    const Profile::Root& root = profile.stack_of(node, places);
    examiner.examine(root, places, node.self.samples, chains.of(index));
  }
  examiner.finish();
  if (const std::uint64_t lost = recording_.damage().lost(); lost > 0)
    checkup_.findings.push_back({.cause = Finding::kLostSamples, .harmed = lost});
  if (const std::uint64_t gaps = recording_.damage().trace_gaps; gaps > 0)
    checkup_.findings.push_back({.cause = Finding::kLostTrace, .harmed = gaps});
  std::ranges::stable_sort(checkup_.findings, std::greater(), [](const Finding& finding) {
    return std::tuple(finding.harmed, finding.unnamed_innermost, finding.uncertain, finding.unnamed_callers,
                      finding.without_lines);
  });
  return std::move(checkup_);
}

}  // namespace perfsym::core
