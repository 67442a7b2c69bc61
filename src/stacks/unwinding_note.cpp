#include "stacks/unwinding_note.h"

#include <fmt/format.h>

#include "base/error.h"

namespace perfsym::core {
namespace {

constexpr std::uint8_t kNoteVersion = 2;
constexpr std::uint64_t kStepUnit = 4;
constexpr unsigned kIsReturnAddress = 0x80;
constexpr unsigned kLastStoredEnd = 16;
constexpr unsigned kLastStoredWay = 9;

}  // namespace

void append_unwinding_note(std::string& bytes, const Stack& stack) {
  append_numbers(bytes, kNoteVersion, static_cast<std::uint8_t>(stack.end));
  append_uleb(bytes, stack.stack_pointers.size());
  const StackFrame* frame = stack.frames.data() + stack.frames.size() - stack.stack_pointers.size();
  std::uint64_t last = 0;
  for (const std::uint64_t pointer : stack.stack_pointers) {
    const std::uint64_t step = pointer - std::exchange(last, pointer);
    if (frame->found_by == FoundBy::unwind_rule && frame->is_return_address && step > 0 && step % kStepUnit == 0) {
      append_uleb(bytes, step / kStepUnit);
    } else {
      append_numbers(bytes, std::uint8_t{0},
                     static_cast<std::uint8_t>(static_cast<unsigned>(frame->found_by) |
                                               (frame->is_return_address ? kIsReturnAddress : 0)));
      append_uleb(bytes, step);
    }
    ++frame;
  }
}

[[gnu::flatten]] void add_noted_frames(const Sample& sample, const AddressSpace& space, std::size_t max_frames,
                                       SiteCache& sites, Stack& stack) {
  ByteCursor note(sample.unwinding_note, std::endian::little);
  const std::uint8_t version = note.u8();
  if (version == 0 || version > kNoteVersion)
    throw CorruptInput(
        fmt::format("a stack was compacted in version {} of that format, which needs a later perfsym", version));
  stack.end = static_cast<StackEnd>(note.u8());
  const std::uint64_t count = note.uleb();
  if (static_cast<unsigned>(stack.end) > kLastStoredEnd || count > sample.call_chain.size())
    throw CorruptInput("a compacted stack is damaged");
  std::uint64_t pointer = 0;
  for (std::size_t index = sample.call_chain.size() - count; index < sample.call_chain.size(); ++index) {
    if (stack.frames.size() >= max_frames) {
      stack.end = StackEnd::depth_limit;
      return;
    }
    const std::uint64_t usual_step = note.uleb();
    const unsigned marks = usual_step != 0 ? static_cast<unsigned>(FoundBy::unwind_rule) | kIsReturnAddress : note.u8();
    const auto found_by = static_cast<FoundBy>(marks & ~kIsReturnAddress);
    if ((marks & ~kIsReturnAddress) > kLastStoredWay) throw CorruptInput("a compacted stack is damaged");
    stack.stack_pointers.push_back(pointer += usual_step != 0 ? usual_step * kStepUnit : note.uleb());
    // Version 1 has return addresses, and later ones the byte before them. 0 stands for an address of no code.
    const bool is_return_address = (marks & kIsReturnAddress) != 0;
    const std::uint64_t entry = sample.call_chain[index];
    sites.add_frame(stack, space, false, {entry + (is_return_address && version > 1 && entry != 0 ? 1 : 0)},
                    is_return_address, found_by);
  }
}

}  // namespace perfsym::core
