#include "diagnosis/checkup.h"

#include <map>

#include "base/text.h"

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
      : code_(code), profile_(profile), checkup_(checkup) {}

  void examine(const Profile::Root& root, std::span<const std::uint32_t> places, std::uint64_t samples) {
    constexpr std::size_t kKernelChainLimit = 127;
    ++stack_;
    samples_ = samples;
    bool is_complete = !is_cut(root.end);
    if (root.end == StackEnd::recorded) {
      if (const Image* culprit = trim_chain(places)) {
        charge(Finding::kNoFramePointers, culprit, &Finding::cut_stacks);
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
    for (std::size_t depth = 0; depth < places.size(); ++depth) examine_frame(profile_.places[places[depth]], depth);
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
    if (is_new) entry.finding = {cause, binary, image == nullptr ? BuildId() : image->build_id()};
    if (std::exchange(entry.stack, stack_) != stack_) entry.charged.clear();
    const bool harms = count == &Finding::unnamed_innermost || count == &Finding::cut_stacks;
    for (const Count each : {count, harms ? &Finding::harmed : count}) {
      if (std::ranges::find(entry.charged, each) != entry.charged.end()) continue;
      entry.charged.push_back(each);
      entry.finding.*each += samples_;
    }
  }

  void examine_frame(const Profile::Place& place, std::size_t depth) {
    const Image* image = place.location->image;
    const Reason reason = place.resolution->reason;
    checkup_.frames += samples_;
    if (reason != Reason::none) {
      // One setting hides the kernel and all its modules.
      charge(name_of(reason), reason == Reason::kallsyms_restricted ? nullptr : image,
             depth == 0 ? &Finding::unnamed_innermost : &Finding::unnamed_callers);
      return;
    }
    checkup_.named_frames += samples_;
    if (!image->inference().empty()) charge(image->inference(), image, &Finding::uncertain);
    const auto [doubted, is_new] = is_doubted_.try_emplace(image);
    if (is_new) doubted->second = !image->doubt().empty();
    if (doubted->second) charge(Finding::kUnprovenFile, image, &Finding::uncertain);
    const bool could_have_lines = image->kind() == Image::Kind::file && !image->is_vdso();
    if (could_have_lines && place.resolution->function().position.file.empty() &&
        code_.symbolizer.debug_info(*image) == nullptr)
      charge(Finding::kNoDebugInfo, image, &Finding::without_lines);
  }

  [[nodiscard]] bool lacks_frame_pointer(const Location& location) const {
    const UnwindRule& rule = code_.rules.rule(location);
    const Architecture* architecture =
        rule.kind == UnwindRule::Kind::offsets ? architecture_of_elf(location.image->machine()) : nullptr;
    if (architecture == nullptr || rule.cfa_register == architecture->frame_pointer) return false;
    const auto saved = std::span(rule.saved).first(rule.saved_count);
    return !architecture->has_link_register ||
           std::ranges::find(saved, architecture->frame_pointer, &UnwindRule::Saved::number) == saved.end();
  }

  [[nodiscard]] bool starts_thread(std::span<const std::uint32_t> places, std::size_t depth) const {
    const std::string_view name = profile_.places[places[depth]].resolution->function().name;
    if (name.starts_with("__libc_start") || name.starts_with("_dl_start") || name == "_start" ||
        name == "start_thread" || name.ends_with("clone3"))
      return true;
    // A stripped C library has no names for these.
    return name.empty() && depth > 0 && base_name(image_at(places[depth])->name()).starts_with("libc.so") &&
           image_at(places[depth - 1]) != image_at(places[depth]);
  }

  /// The kernel follows whatever a function without a frame pointer has left in that register. This drops the
  /// words that it then took for addresses, and returns the binary to blame unless no frame is lost.
  const Image* trim_chain(std::span<const std::uint32_t>& places) const {
    const auto is_code = [&](std::uint32_t place) {
      return image_at(place) != nullptr && image_at(place)->kind() != Image::Kind::data;
    };
    bool is_innermost = true;
    for (std::size_t depth = 0; depth < places.size(); ++depth) {
      const Location& location = *profile_.places[places[depth]].location;
      if (location.is_in_kernel() || !is_code(places[depth])) continue;
      const bool is_last = depth + 1 == places.size() || !is_code(places[depth + 1]);
      // The innermost function may simply not have set up its frame yet.
      const bool is_excused = std::exchange(is_innermost, false) && !is_last;
      if (is_excused || !lacks_frame_pointer(location)) continue;
      const bool is_outermost = starts_thread(places, depth);
      while (places.size() > depth + 1 && !is_code(places.back())) places = places.first(places.size() - 1);
      return is_outermost ? nullptr : location.image;
    }
    return nullptr;
  }

  CodeKnowledge& code_;
  const Profile& profile_;
  Checkup& checkup_;
  std::map<std::pair<std::string_view, std::string_view>, Entry> entries_;
  HashMap<const Image*, bool> is_doubted_;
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
  profile.for_each_stack([&](const Profile::Root& root, std::span<const std::uint32_t> places, const Cost& cost) {
    examiner.examine(root, places, cost.samples);
  });
  examiner.finish();
  if (const std::uint64_t lost = recording_.damage().lost(); lost > 0)
    checkup_.findings.push_back({.cause = Finding::kLostSamples, .harmed = lost});
  std::ranges::stable_sort(checkup_.findings, std::greater(), [](const Finding& finding) {
    return std::tuple(finding.harmed, finding.uncertain, finding.unnamed_callers, finding.without_lines);
  });
  return std::move(checkup_);
}

}  // namespace perfsym::core
