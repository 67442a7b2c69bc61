#include "unwind/rule.h"

#include <algorithm>

namespace perfsym::core {

UnwindRule UnwindRule::from_row(const FrameRow& row, const Architecture& architecture) {
  using enum RegisterRule::Kind;
  const RegisterRule::Kind of_return = row.registers[row.return_address].kind;
  if (of_return == undefined) return stopping(StackEnd::complete);
  if (row.cfa_expression.empty() && row.cfa_register >= kRegisterCount)
    return stopping(row.is_signal_frame ? StackEnd::no_unwind_rule : StackEnd::bad_unwind_rule);

  UnwindRule rule{.kind = Kind::offsets, .is_signal_frame = row.is_signal_frame};
  rule.return_address_is_in_link_register =
      row.return_address == architecture.return_address && (of_return == unmentioned || of_return == same);
  if (rule.return_address_is_in_link_register && !architecture.has_link_register)
    return stopping(StackEnd::bad_unwind_rule);
  rule.cfa_register = static_cast<std::uint8_t>(row.cfa_register);
  rule.cfa_offset = row.cfa_offset;
  bool is_simple = row.cfa_expression.empty() && !row.is_signal_frame && !row.holds_only_in_body &&
                   row.return_address == architecture.return_address;
  for (unsigned number = 0; number < kRegisterCount && is_simple; ++number) {
    const RegisterRule& saved = row.registers[number];
    if (saved.kind == unmentioned || saved.kind == same) continue;
    is_simple = saved.kind == at_offset && saved.number == static_cast<std::int16_t>(saved.number) &&
                rule.saved_count < rule.saved.size() && number != architecture.stack_pointer;
    if (is_simple)
      rule.saved[rule.saved_count++] = {static_cast<std::int16_t>(saved.number), static_cast<std::uint8_t>(number)};
  }
  const auto is_essential = [&](const Saved& one) {
    return one.number == architecture.return_address || one.number == architecture.frame_pointer;
  };
  Saved* first = rule.saved.data();
  rule.essential_count =
      static_cast<std::uint8_t>(std::partition(first, first + rule.saved_count, is_essential) - first);
  if (!is_simple) {
    rule.kind = Kind::general;
    rule.row = std::make_shared<const FrameRow>(row);
  }
  return rule;
}

}  // namespace perfsym::core
