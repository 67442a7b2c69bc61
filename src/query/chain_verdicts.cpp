#include "query/chain_verdicts.h"

#include <linux/perf_event.h>

#include "base/text.h"

namespace perfsym::core {
namespace {

using Frame = ChainVerdicts::Frame;

Frame frame_at(const Location& location, RuleBook& rules) {
  if (location.is_in_kernel() || location.image == nullptr || location.image->kind() == Image::Kind::data)
    return Frame::no_user_code;
  const UnwindRule& rule = rules.rule(location);
  const Architecture* architecture =
      rule.kind == UnwindRule::Kind::offsets ? architecture_of_elf(location.image->machine()) : nullptr;
  if (architecture == nullptr && location.image->kind() == Image::Kind::generated) return Frame::generated;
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

}  // namespace

ChainVerdicts::ChainVerdicts(const Profile& profile, CodeKnowledge& code) : profile_(profile) {
  if (std::ranges::find(profile.roots, StackEnd::recorded, &Profile::Root::end) == profile.roots.end()) return;
  std::vector<Frame> frames(profile.places.size());
  for (std::size_t place = 0; place < frames.size(); ++place) {
    if (const Location* location = profile.places[place].location) frames[place] = frame_at(*location, code.rules);
  }
  paths_.reserve(profile.nodes.size());
  for (const Profile::Node& node : profile.nodes) {
    Path path = node.is_root() ? Path() : paths_[node.parent];
    if (node.is_root()) {
      const Profile::Root& root = profile.roots[node.item];
      path.is_chain = root.end == StackEnd::recorded &&
                      is_one_of(root.event->origin, Event::Origin::recorded, Event::Origin::timed) &&
                      !root.event->has_branch_call_stacks();
      path.has_registers = root.event->has(PERF_SAMPLE_REGS_USER);
    } else if (path.is_chain && frames[node.item] != Frame::no_user_code) {
      // A step from generated code to more of it shows that its runtime keeps frame pointers, on stacks of its own.
      if (loses_chain(path) && (path.frame != Frame::generated || frames[node.item] != Frame::generated)) {
        path.is_cut = !starts_thread(path.last_code, node.item);
        path.lost_in = path.last_code;
      }
      path.is_outermost = std::exchange(path.last_code, node.item) == kNone;
      path.frame = frames[node.item];
    }
    paths_.push_back(path);
  }
}

ChainVerdict ChainVerdicts::of(std::size_t node) const {
  const Path path = empty() ? Path() : paths_[node];
  if (path.is_outermost && loses_chain(path))
    return {image_at(path.last_code), !starts_thread(path.last_code, path.last_code)};
  const bool skips = path.frame == Frame::missing || (path.frame == Frame::in_link_register && !path.has_registers);
  return {image_at(path.lost_in), path.is_cut, skips ? image_at(path.last_code) : nullptr};
}

bool ChainVerdicts::starts_thread(std::uint32_t place, std::uint32_t callee) const {
  const std::string_view name = profile_.places[place].resolution->function().name;
  if (name.starts_with("__libc_start") || name.starts_with("_dl_start") || name == "_start" || name == "start_thread" ||
      name.ends_with("clone3"))
    return true;
  // A stripped C library has no names for these.
  return name.empty() && image_at(callee) != image_at(place) && image_at(place)->is_c_library();
}

}  // namespace perfsym::core
