#include "query/chain_verdicts.h"

#include <linux/perf_event.h>

#include "base/text.h"

namespace perfsym::core {
namespace {

enum class Frame : std::uint8_t { unknown, other, kept, missing, in_link_register };

Frame frame_at(const Location& location, RuleBook& rules) {
  if (location.is_in_kernel() || location.image == nullptr || location.image->kind() == Image::Kind::data)
    return Frame::other;
  const UnwindRule& rule = rules.rule(location);
  const Architecture* architecture =
      rule.kind == UnwindRule::Kind::offsets ? architecture_of_elf(location.image->machine()) : nullptr;
  if (architecture == nullptr || rule.cfa_register == architecture->frame_pointer) return Frame::kept;
  if (rule.return_address_is_in_link_register) return Frame::in_link_register;
  const auto saved = std::span(rule.saved).first(rule.saved_count);
  if (architecture->has_link_register &&
      std::ranges::find(saved, architecture->frame_pointer, &UnwindRule::Saved::number) != saved.end())
    return Frame::kept;
  // Go's rules go by the stack pointer and mention no register, though each function with a frame keeps the pointer.
  const ElfFile* file = location.image->binary();
  const bool is_go_frame =
      saved.size() == 1 && rule.cfa_offset > 8 && file != nullptr && file->section(".go.buildinfo") != nullptr;
  return is_go_frame ? Frame::kept : Frame::missing;
}

bool starts_thread(const Profile::Place& place, const Image* callee) {
  const std::string_view name = place.resolution->function().name;
  if (name.starts_with("__libc_start") || name.starts_with("_dl_start") || name == "_start" || name == "start_thread" ||
      name.ends_with("clone3"))
    return true;
  // A stripped C library has no names for these.
  const Image* image = place.location->image;
  return name.empty() && callee != image && base_name(image->name()).starts_with("libc.so");
}

}  // namespace

std::vector<ChainVerdict> judge_chains(const Profile& profile, CodeKnowledge& code) {
  if (std::ranges::find(profile.roots, StackEnd::recorded, &Profile::Root::end) == profile.roots.end()) return {};
  struct Path {
    const Profile::Root* root = nullptr;
    const Profile::Place* last_code = nullptr;  ///< The innermost user code so far.
    Frame frame = Frame::other;                 ///< Of that.
    bool is_outermost = true;
  };
  std::vector<Frame> frames(profile.places.size());
  std::vector<Path> paths(profile.nodes.size());
  std::vector<ChainVerdict> callers(profile.nodes.size());  // of the frames outside `last_code`
  std::vector<ChainVerdict> verdicts(profile.nodes.size());
  for (std::size_t index = 0; index < profile.nodes.size(); ++index) {
    const Profile::Node& node = profile.nodes[index];
    Path& path = paths[index] = node.is_root() ? Path{&profile.roots[node.item]} : paths[node.parent];
    if (node.is_root() || path.root->end != StackEnd::recorded || path.root->event->origin > Event::Origin::off_cpu ||
        path.root->event->has_branch_call_stacks())
      continue;
    const Profile::Place& place = profile.places[node.item];
    if (frames[node.item] == Frame::unknown) frames[node.item] = frame_at(*place.location, code.rules);
    callers[index] = callers[node.parent];
    verdicts[index] = verdicts[node.parent];
    if (frames[node.item] == Frame::other) continue;
    const Image* image = place.location->image;
    // Generated code has no rules to show it, but no thread starts there.
    const auto loses_chain = [&] {
      return path.frame != Frame::kept ||
             (path.is_outermost && path.last_code->location->image->kind() == Image::Kind::generated);
    };
    if (path.last_code != nullptr && loses_chain())
      callers[index] = {path.last_code->location->image, !starts_thread(*path.last_code, image)};
    path = {path.root, &place, frames[node.item], path.last_code == nullptr};
    verdicts[index] = callers[index];
    if (path.is_outermost && loses_chain()) {
      verdicts[index] = {image, !starts_thread(place, image)};
    } else if (path.frame == Frame::missing ||
               (path.frame == Frame::in_link_register && !path.root->event->has(PERF_SAMPLE_REGS_USER))) {
      verdicts[index].skips_after = image;
    }
  }
  return verdicts;
}

}  // namespace perfsym::core
