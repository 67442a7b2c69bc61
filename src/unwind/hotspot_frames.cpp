#include "unwind/hotspot_frames.h"

#include <re2/re2.h>

namespace perfsym::core {
namespace {

constexpr std::int32_t kWord = 8;

/// `pushed` is what lies below the return address.
FrameRow hotspot_row(std::int32_t pushed, bool has_saved_rbp) {
  const Architecture& x86 = kX86With64Bits;
  FrameRow row{.cfa_register = x86.stack_pointer, .cfa_offset = kWord + pushed, .return_address = x86.return_address};
  row.registers[x86.return_address] = {.number = -kWord, .kind = RegisterRule::Kind::at_offset};
  if (has_saved_rbp) row.registers[x86.frame_pointer] = {.number = -2 * kWord, .kind = RegisterRule::Kind::at_offset};
  return row;
}

re2::StringPiece piece_of(Bytes code) { return {as_text(code).data(), code.size()}; }

}  // namespace

std::optional<FrameRow> find_hotspot_row(Bytes code, std::uint64_t offset) {
  // The checks of the receiver's class come first.
  constexpr std::uint64_t kLongestEntry = 160;
  constexpr std::uint64_t kLongestExit = 16;
  constexpr std::uint32_t kLargestFrame = 1U << 24U;
  // Either a probe of the stack, push rbp and sub rsp; or sub rsp and a store of rbp.
  static const RE2 prologue(R"((?s)\x89\x84\x24...\xff(\x55)\x48(?:\x83\xec(.)|\x81\xec(....))|)"
                            R"(\x48\x81\xec(....)(\x48\x89(?:\x2c\x24|\x6c\x24.|\xac\x24....)))",
                            RE2::Latin1);
  // What may stand between pop rbp and ret, which is the poll for a safepoint.
  static const RE2 poll(R"((?s)^(?:\x49\x3b(?:\x67.|\xa7....)(?:\x0f\x87....)?|\x4d\x8b\x97....(?:\x41\x85\x02)?)?$)",
                        RE2::Latin1);
  const re2::StringPiece entry = piece_of(clamped(code, 0, kLongestEntry));
  re2::StringPiece push;
  re2::StringPiece small;
  re2::StringPiece large;
  re2::StringPiece whole;
  re2::StringPiece store;
  if (!RE2::PartialMatch(entry, prologue, &push, &small, &large, &whole, &store)) return std::nullopt;
  const re2::StringPiece operand = !small.empty() ? small : !large.empty() ? large : whole;
  const auto is_past = [&](re2::StringPiece part) {
    return !part.empty() && offset >= static_cast<std::uint64_t>(part.data() - entry.data()) + part.size();
  };
  const std::uint32_t size = small.empty()
                                 ? load<std::uint32_t>(as_bytes({operand.data(), 4}).data(), std::endian::little)
                                 : static_cast<std::uint8_t>(small[0]);
  if (size > kLargestFrame) return std::nullopt;
  if (!is_past(operand)) return hotspot_row(is_past(push) ? kWord : 0, is_past(push));

  const std::int32_t pushed = static_cast<std::int32_t>(size) + (push.empty() ? 0 : kWord);
  const std::int32_t dropped = pushed - kWord;
  const std::string add = dropped < 128 ? "\x48\x83\xc4" : "\x48\x81\xc4";
  const std::string leave =
      add + std::string(as_text(std::as_bytes(std::span(&dropped, 1))).substr(0, dropped < 128 ? 1 : 4)) + '\x5d';
  const std::string_view text = as_text(code);
  const std::size_t exit =
      offset < leave.size() - 1 ? std::string_view::npos : text.rfind(leave, offset + 1 - leave.size());
  if (exit != std::string_view::npos && offset - exit < leave.size() + kLongestExit) {
    const std::size_t popped = exit + leave.size();
    if (offset < popped) return hotspot_row(kWord, true);
    if (RE2::FullMatch(piece_of(clamped(code, popped, offset - popped)), poll)) return hotspot_row(0, false);
  }
  return hotspot_row(pushed, store.empty() || is_past(store));
}

}  // namespace perfsym::core
