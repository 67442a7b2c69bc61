#include "stacks/stack_pass.h"
#include "unwind/return_addresses.h"

namespace perfsym::core {
namespace {

/// Whether `frame` lies just behind a call that may have led to the sampled function.
bool has_returned_to(const StackFrame& frame, const StackedSample& sample, const Location& sampled) {
  constexpr std::uint64_t kLongestSkid = 128;
  if (sampled.is_in_kernel() != frame.location->is_in_kernel()) return true;
  const AddressSpace& space = sample.view->space(sample.mode);
  const auto start = function_start(space, frame.ip);
  const Architecture* architecture = start ? architecture_of_elf(frame.location->image->machine()) : nullptr;
  if (!start || architecture == nullptr) return true;  // without code, a return is the likeliest
  const auto callee = function_start(space, {sample.ip});
  for (RuntimeAddress at = frame.ip; at > *start && frame.ip - at < kLongestSkid; at = at - 1) {
    const auto call = call_returning_to(*architecture, space, at.value);
    if (call && (!call->distance || sampled.image != frame.location->image || at + *call->distance == callee))
      return true;
  }
  return false;
}

class SkidPass : public StackPass {
 public:
  explicit SkidPass(LocationTable& locations) : locations_(locations) {}

  void apply(const StackedSample& sample, Stack& stack) override {
    constexpr std::ptrdiff_t kMostCalls = 2;
    std::vector<StackFrame>& frames = stack.frames;
    if (frames.front().ip.value == sample.ip || !sample.event->is_precise() || sample.ip == 0 || is_guest(sample.mode))
      return;
    const Location& sampled = locations_.at(sample.view->space(sample.mode), {sample.ip}, is_kernel(sample.mode));
    if (!sampled.is_in_kernel())
      std::erase_if(frames, [](const StackFrame& frame) { return frame.location->is_in_kernel(); });
    const auto near_end = frames.begin() + std::min(std::ssize(frames), kMostCalls + 1);
    auto outer = std::find_if(frames.begin(), near_end, [&](const StackFrame& frame) {
      return frame.location->image == sampled.image && frame.location->symbol() == sampled.symbol();
    });
    if (outer != near_end) {
      ++outer;
    } else if (!frames.empty()) {
      outer = frames.begin() + (has_returned_to(frames.front(), sample, sampled) ? 0 : 1);
      if (outer != frames.end()) outer->found_by = FoundBy::skid;
    }
    frames.insert(frames.erase(frames.begin(), outer), {{sample.ip}, &sampled});
  }

 private:
  LocationTable& locations_;
};

}  // namespace

std::unique_ptr<StackPass> undo_skid(LocationTable& locations) { return std::make_unique<SkidPass>(locations); }

}  // namespace perfsym::core
