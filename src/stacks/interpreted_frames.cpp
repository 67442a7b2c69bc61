#include <re2/re2.h>

#include "base/python_calls.h"
#include "recording/interpreted_code.h"
#include "stacks/stack_pass.h"
#include "unwind/stack_memory.h"

namespace perfsym::core {
namespace {

std::string_view function_of(const StackFrame& frame) {
  const Symbol* symbol = frame.location->symbol();
  return symbol == nullptr ? "" : symbol->name;
}

bool is_python_loop(const StackFrame& frame) { return function_of(frame).starts_with("_PyEval_EvalFrameDefault"); }

bool is_java_loop(const StackFrame& frame) {
  return frame.location->image != nullptr && frame.location->image->kind() == Image::Kind::generated &&
         function_of(frame) == "Interpreter";
}

/// The address of the bytecode that HotSpot's interpreter is at, or 0. It keeps it in its frame while it calls, and
/// else in a register.
std::uint64_t java_bytecode(const StackedSample& sample, const Stack& stack, std::size_t unwound) {
  constexpr std::uint64_t kBelowCaller = 80;
  constexpr std::uint64_t kLongestMethod = 65536;
  const bool is_x86 =
      stack.frames[stack.frames.size() - stack.stack_pointers.size() + unwound].location->image->machine() == EM_X86_64;
  const StackMemory memory{stack.stack_pointers.front(), sample.stack_dump};
  const std::uint64_t saved =
      memory.read(stack.stack_pointers[unwound + 1] - kBelowCaller - (is_x86 ? 0 : 8), 8).value_or(0);
  const std::uint64_t live = unwound == 0 ? sample.user_registers.get(is_x86 ? 21 : 22).value_or(0) : 0;
  return live - saved + kLongestMethod < 2 * kLongestMethod ? live : saved;
}

class InterpretedFrames : public StackPass {
 public:
  explicit InterpretedFrames(SiteCache& sites) : sites_(sites) {}

  void apply(const StackedSample& sample, Stack& stack) override {
    const Words chain = sample.call_chain;
    if (!sample.unwinding_note.empty() || stack.stack_pointers.empty()) return;
    std::size_t next = 0;
    while (next < chain.size() && !is_interpreted(chain[next])) ++next;
    if (next + 1 >= chain.size()) return add_java_frames(sample, stack);
    const bool is_whole = chain[chain.size() - 2] != kUnreadableFrames;
    const std::size_t end = chain.size() - (is_whole ? 0 : 2);
    const std::vector<std::uint64_t> pointers = std::exchange(stack.stack_pointers, {});
    const std::vector<StackFrame> native(stack.frames.end() - std::ssize(pointers), stack.frames.end());
    stack.frames.resize(stack.frames.size() - native.size());
    const auto add_next = [&](std::uint64_t pointer) {
      sites_.add_frame(stack, sample.view->user, false, {chain[std::exchange(next, next + 2)]}, false,
                       FoundBy::interpreter);
      stack.stack_pointers.push_back(pointer);
    };
    // Where each frame has a call of the loop to itself, the innermost call may not have its frame yet.
    auto loops = static_cast<std::size_t>(std::ranges::count_if(native, is_python_loop));
    const bool pairs_from_outside = is_whole && stack.end == StackEnd::complete;
    for (std::size_t index = 0; index < native.size(); ++index) {
      const bool is_loop = is_python_loop(native[index]);
      if (is_loop && next + 1 < end && chain[next + 1] == 0) {
        const std::size_t left = pairs_from_outside ? --loops : (end - next) / 2 - 1;
        while (next + 1 < end && (end - next) / 2 > left) add_next(pointers[index]);
      }
      while (next + 1 < end && index + 1 < native.size() && chain[next + 1] >= pointers[index] &&
             chain[next + 1] < pointers[index + 1])
        add_next(pointers[index]);
      stack.frames.push_back(native[index]);
      stack.stack_pointers.push_back(pointers[index]);
      if (is_loop && !is_whole && next + 1 >= end) break;
    }
    // They are known also where the native frames are not.
    while (next + 1 < end) add_next(stack.stack_pointers.back());
    if (!is_whole) stack.end = StackEnd::unreadable_frames;
  }

 private:
  void add_java_frames(const StackedSample& sample, Stack& stack) {
    const std::size_t first = stack.frames.size() - stack.stack_pointers.size();
    if (sample.view->user.placed_code().empty()) return;
    std::vector<std::pair<std::size_t, std::uint64_t>> found;
    for (std::size_t unwound = stack.stack_pointers.size() - 1; unwound-- > 0;) {
      if (is_java_loop(stack.frames[first + unwound]))
        found.emplace_back(unwound, java_bytecode(sample, stack, unwound));
    }
    for (const auto& [unwound, bytecode] : found) {
      if (bytecode == 0 || bytecode >= PERF_CONTEXT_MAX) continue;
      const auto place = static_cast<std::ptrdiff_t>(unwound);
      sites_.add_frame(stack, sample.view->user, false, {bytecode}, false, FoundBy::interpreter);
      std::rotate(stack.frames.begin() + static_cast<std::ptrdiff_t>(first) + place, stack.frames.end() - 1,
                  stack.frames.end());
      stack.stack_pointers.insert(stack.stack_pointers.begin() + place, std::uint64_t{stack.stack_pointers[unwound]});
    }
  }

  SiteCache& sites_;
};

class InterpreterHider : public StackPass {
 public:
  void apply(const StackedSample& /*sample*/, Stack& stack) override {
    const auto innermost = std::ranges::find(stack.frames, FoundBy::interpreter, &StackFrame::found_by);
    if (innermost == stack.frames.end()) return;
    const auto loop = std::find_if(innermost, stack.frames.end(), is_python_loop);
    const Image* interpreter = loop == stack.frames.end() ? nullptr : loop->location->image;
    bool is_outer = false;
    bool has_named = false;
    kept_.clear();
    for (const StackFrame& frame : stack.frames) {
      is_outer |= frame.found_by == FoundBy::interpreter;
      // A frame that the JVM has not yet filled in holds any word.
      if (frame.found_by == FoundBy::interpreter && function_of(frame).empty()) continue;
      if (std::exchange(has_named, frame.found_by == FoundBy::interpreter) && is_java_loop(frame)) continue;
      const Role role = interpreter != nullptr && frame.location->image == interpreter ? role_of(frame) : Role::other;
      if (role == Role::other || (role == Role::unnamed && !is_outer)) kept_.push_back(frame);
    }
    stack.frames.swap(kept_);
    // Other samples would have other lines, so it cannot be stitched.
    stack.stack_pointers.clear();
  }

 private:
  enum class Role : std::uint8_t { unknown, call, unnamed, other };

  Role role_of(const StackFrame& frame) {
    if (frame.location_id >= roles_.size()) roles_.resize(frame.location_id + 1);
    Role& role = roles_[frame.location_id];
    if (role != Role::unknown) return role;
    const std::string_view name = function_of(frame);
    return role = name.empty()                                            ? Role::unnamed
                  : RE2::PartialMatch({name.data(), name.size()}, calls_) ? Role::call
                                                                          : Role::other;
  }

  RE2 calls_{kPythonCalls};
  std::vector<Role> roles_;
  std::vector<StackFrame> kept_;
};

}  // namespace

std::unique_ptr<StackPass> add_interpreted_frames(SiteCache& sites) {
  return std::make_unique<InterpretedFrames>(sites);
}
std::unique_ptr<StackPass> hide_interpreter() { return std::make_unique<InterpreterHider>(); }

}  // namespace perfsym::core
