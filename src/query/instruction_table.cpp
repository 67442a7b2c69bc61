#include "query/instruction_table.h"

namespace perfsym::core {

void add_instruction_columns(Table& table, const std::vector<ListedInstruction>& instructions) {
  using One = const ListedInstruction&;
  const auto column = table.fill_from(instructions);
  column("dso", &ListedInstruction::binary);
  column("vaddr", [](One one) { return Table::Address{one.address}; });
  column("bytes", &ListedInstruction::bytes);
  column("opcode", [](One one) { return Table::Address{one.opcode}; }).is_sparse = true;
  column("text", &ListedInstruction::text);
  column("sym", [](One one) { return one.lines.back().name; });
  column("inlined_sym", [](One one) { return one.lines.size() > 1 ? one.lines.front().name : ""; }).is_sparse = true;
  column("file", [](One one) { return one.lines.front().file; });
  column("line", [](One one) { return nonzero(one.lines.front().number); });
  column("target", [](One one) { return Table::Address{one.target}; }).is_sparse = true;
  column("target_sym", &ListedInstruction::target_name).is_sparse = true;
  column("source", &ListedInstruction::source).is_sparse = true;
}

}  // namespace perfsym::core
