#include "unwind/frame_row.h"

#include <boost/container/small_vector.hpp>
#include <dwarf.h>
#include <fmt/format.h>

#include <vector>

#include "base/error.h"

namespace perfsym::core {
namespace {

class FrameProgram {
 public:
  FrameProgram(const FrameEntry& entry, ElfAddress target) : entry_(entry), location_(entry.start), target_(target) {}

  FrameRow run() {
    if (entry_.return_address >= kRegisterCount) throw CorruptInput("the return address is in no known register");
    row_.return_address = static_cast<unsigned>(entry_.return_address);
    row_.is_signal_frame = entry_.is_signal_frame;
    run(entry_.initial_program);
    initial_ = row_.registers;
    run(entry_.program);
    return row_;
  }

 private:
  using Kind = RegisterRule::Kind;
  /// Each epilogue remembers the state, so the few rules that it changes are undone in place of copying all.
  struct Remembered {
    unsigned cfa_register;
    std::int32_t cfa_offset;
    Bytes cfa_expression;
    std::size_t overwritten;
  };

  void run(ByteCursor code) {
    constexpr unsigned kOperandMask = 0x3f;
    while (!code.empty() && location_ <= target_) {
      const unsigned opcode = code.u8();
      switch (opcode & ~kOperandMask) {
        case DW_CFA_advance_loc: advance(opcode & kOperandMask); break;
        case DW_CFA_offset: set(opcode & kOperandMask, Kind::at_offset, factored(code.uleb())); break;
        case DW_CFA_restore: restore(opcode & kOperandMask); break;
        default: run_extended(opcode, code);
      }
    }
  }

  void run_extended(unsigned opcode, ByteCursor& code) {
    constexpr std::size_t kMostRemembered = 64;
    constexpr unsigned kNegateReturnStateWithPc = 0x2c;
    switch (opcode) {
      case DW_CFA_nop:
      case DW_CFA_AARCH64_negate_ra_state:  // signatures are always cleared
      case kNegateReturnStateWithPc: break;
      case DW_CFA_GNU_args_size: code.uleb(); break;
      case DW_CFA_set_loc: location_ = {code.sized(entry_.word_size)}; break;
      case DW_CFA_advance_loc1: advance(code.u8()); break;
      case DW_CFA_advance_loc2: advance(code.u16()); break;
      case DW_CFA_advance_loc4: advance(code.u32()); break;
      case DW_CFA_remember_state:
        if (remembered_.size() == kMostRemembered) throw CorruptInput("too many remembered states");
        remembered_.push_back({row_.cfa_register, row_.cfa_offset, row_.cfa_expression, overwritten_.size()});
        break;
      case DW_CFA_restore_state: restore_state(); break;
      case DW_CFA_def_cfa:
        set_cfa_register(code.uleb());
        row_.cfa_offset = narrowed(code.uleb());
        break;
      case DW_CFA_def_cfa_sf:
        set_cfa_register(code.uleb());
        row_.cfa_offset = factored(code.sleb());
        break;
      case DW_CFA_def_cfa_register: set_cfa_register(code.uleb()); break;
      case DW_CFA_def_cfa_offset: row_.cfa_offset = narrowed(code.uleb()); break;
      case DW_CFA_def_cfa_offset_sf: row_.cfa_offset = factored(code.sleb()); break;
      case DW_CFA_def_cfa_expression: row_.cfa_expression = code.take(code.uleb()); break;
      default: run_for_register(opcode, code.uleb(), code);
    }
  }

  void run_for_register(unsigned opcode, std::uint64_t number, ByteCursor& code) {
    switch (opcode) {
      case DW_CFA_offset_extended: set(number, Kind::at_offset, factored(code.uleb())); break;
      case DW_CFA_offset_extended_sf: set(number, Kind::at_offset, factored(code.sleb())); break;
      case DW_CFA_GNU_negative_offset_extended: set(number, Kind::at_offset, factored(-code.uleb())); break;
      case DW_CFA_val_offset: set(number, Kind::is_offset, factored(code.uleb())); break;
      case DW_CFA_val_offset_sf: set(number, Kind::is_offset, factored(code.sleb())); break;
      case DW_CFA_restore_extended: restore(number); break;
      case DW_CFA_undefined: set(number, Kind::undefined); break;
      case DW_CFA_same_value: set(number, Kind::same); break;
      case DW_CFA_register: set(number, Kind::in_register, narrowed(code.uleb())); break;
      case DW_CFA_expression:
      case DW_CFA_val_expression: {
        const Bytes expression = code.take(code.uleb());
        set(number, opcode == DW_CFA_expression ? Kind::at_expression : Kind::is_expression,
            narrowed(expression.size()), expression.data());
        break;
      }
      default: throw CorruptInput(fmt::format("unknown call frame instruction 0x{:x}", opcode));
    }
  }

  static std::int32_t narrowed(std::uint64_t value) {
    const auto small = static_cast<std::int32_t>(value);
    if (small != static_cast<std::int64_t>(value)) throw CorruptInput("an offset is out of range");
    return small;
  }

  [[nodiscard]] std::int32_t factored(std::uint64_t value) const {
    return narrowed(value * static_cast<std::uint64_t>(entry_.data_alignment));
  }
  void advance(std::uint64_t steps) { location_ = {saturating_add(location_.value, steps * entry_.code_alignment)}; }

  void set_cfa_register(std::uint64_t number) {
    row_.cfa_register = static_cast<unsigned>(std::min<std::uint64_t>(number, kRegisterCount));
    row_.cfa_expression = {};
  }

  void set(std::uint64_t number, Kind kind, std::int32_t operand = 0, const std::byte* expression = nullptr) {
    if (number >= kRegisterCount) return;
    if (!remembered_.empty()) overwritten_.emplace_back(number, row_.registers[number]);
    row_.registers[number] = {expression, operand, kind};
  }

  void restore(std::uint64_t number) {
    if (number < kRegisterCount)
      set(number, initial_[number].kind, initial_[number].number, initial_[number].expression_start);
  }

  void restore_state() {
    if (remembered_.empty()) throw CorruptInput("no state was remembered");
    const Remembered& state = remembered_.back();
    row_.cfa_register = state.cfa_register;
    row_.cfa_offset = state.cfa_offset;
    row_.cfa_expression = state.cfa_expression;
    for (; overwritten_.size() > state.overwritten; overwritten_.pop_back())
      row_.registers[overwritten_.back().first] = overwritten_.back().second;
    remembered_.pop_back();
  }

  const FrameEntry& entry_;
  ElfAddress location_;
  ElfAddress target_;
  FrameRow row_;
  std::array<RegisterRule, kRegisterCount> initial_{};
  boost::container::small_vector<Remembered, 2> remembered_;
  boost::container::small_vector<std::pair<std::uint64_t, RegisterRule>, 16> overwritten_;
};

std::string plus(std::string_view base, std::int64_t offset) {
  return fmt::format("{} {} {}", base, offset < 0 ? '-' : '+', offset < 0 ? -offset : offset);
}

}  // namespace

[[gnu::flatten]] FrameRow row_at(const FrameEntry& entry, ElfAddress address) {
  return FrameProgram(entry, address).run();
}

std::string describe(const FrameRow& row, const Architecture& architecture) {
  using enum RegisterRule::Kind;
  std::string text =
      "CFA = " + (row.cfa_expression.empty() ? plus(register_name(architecture, row.cfa_register), row.cfa_offset)
                                             : "an expression");
  for (unsigned number = 0; number < kRegisterCount; ++number) {
    const RegisterRule& rule = row.registers[number];
    const bool is_return_address = number == row.return_address;
    if (!is_return_address && (rule.kind == unmentioned || rule.kind == same)) continue;
    text += ", " + (is_return_address ? "return address" : register_name(architecture, number));
    switch (rule.kind) {
      case unmentioned:
      case same: text += " still in " + register_name(architecture, number); break;
      case undefined: text += " undefined"; break;
      case at_offset: text += " at " + plus("CFA", rule.number); break;
      case is_offset: text += " = " + plus("CFA", rule.number); break;
      case in_register: text += " in " + register_name(architecture, rule.number); break;
      case at_expression:
      case is_expression: text += " by an expression"; break;
    }
  }
  return row.is_signal_frame ? text + " (a signal frame)" : text;
}

}  // namespace perfsym::core
