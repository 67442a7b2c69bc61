#include "symbols/dwarf/line_table.h"

#include <dwarf.h>

#include "base/error.h"

namespace perfsym::core::dwarf {

LineTable::LineTable(const Unit& unit, Bytes section) : unit_(unit), layout_(unit.layout()) {
  const auto& offset = unit.root().line_program;
  if (!offset || section.empty()) return;
  ByteCursor cursor(section, unit.list().sections().order, *offset);
  program_ = split_table(cursor, layout_.offset_size);
  layout_.version = program_.u16();
  if (layout_.version >= 5) program_.skip(2);  // the sizes of addresses and segments
  ByteCursor header = program_.split(program_.sized(layout_.offset_size));
  instruction_size_ = header.u8();
  header.skip(layout_.version >= 4 ? 2 : 1);  // operations in an instruction, is_stmt
  line_base_ = static_cast<std::int8_t>(header.u8());
  line_range_ = header.u8();
  first_special_opcode_ = header.u8();
  if (line_range_ == 0 || first_special_opcode_ == 0) throw CorruptInput("a line table's header is damaged");
  operand_counts_ = header.take(first_special_opcode_ - 1);
  if (layout_.version >= 5) {
    folders_ = read_names(header);
    files_ = read_names(header);
  } else {
    read_old_names(header);
  }
}

void LineTable::read_old_names(ByteCursor header) {
  folders_.emplace_back();
  files_.emplace_back();
  const auto next_name = [&] { return read_value(header, DW_FORM_string, layout_); };
  for (Value name = next_name(); name.number > 0; name = next_name()) folders_.push_back({name});
  for (Value name = next_name(); name.number > 0; name = next_name()) {
    files_.push_back({name, header.uleb()});
    header.uleb();  // time
    header.uleb();  // size
  }
}

std::vector<LineTable::FileName> LineTable::read_names(ByteCursor& header) const {
  std::vector<std::pair<std::uint64_t, std::uint16_t>> fields(header.u8());
  for (auto& field : fields) field = {header.uleb(), static_cast<std::uint16_t>(header.uleb())};
  const std::uint64_t count = header.uleb();
  if (count > header.left()) throw CorruptInput("a line table lists more names than it holds");
  std::vector<FileName> names(count);
  for (FileName& name : names) {
    for (const auto& [content, form] : fields) {
      const Value value = read_value(header, form, layout_);
      if (content == DW_LNCT_path) name.name = value;
      if (content == DW_LNCT_directory_index) name.folder = value.number;
      if (content == DW_LNCT_MD5 && form == DW_FORM_data16) name.md5 = {header.position() - 16, 16};
    }
  }
  return names;
}

bool LineTable::ends_sequence(ByteCursor instruction, Row& row, std::vector<FileName>* files) const {
  const std::uint8_t opcode = instruction.empty() ? 0 : instruction.u8();
  if (opcode == DW_LNE_set_address)
    row.address = instruction.sized(static_cast<unsigned>(std::min<std::size_t>(instruction.left(), 8)));
  if (opcode == DW_LNE_set_discriminator) row.discriminator = static_cast<std::uint32_t>(instruction.uleb());
  if (opcode == DW_LNE_define_file && files != nullptr)
    files->push_back({read_value(instruction, DW_FORM_string, layout_), instruction.uleb()});
  return opcode == DW_LNE_end_sequence;
}

[[gnu::always_inline]] inline LineTable::Step LineTable::run_to_next_row(ByteCursor& code, Row& row,
                                                                         std::vector<FileName>* files) const {
  row.discriminator = 0;
  while (!code.empty()) {
    const std::uint8_t opcode = code.u8();
    if (opcode >= first_special_opcode_) {
      const auto adjusted = static_cast<std::uint8_t>(opcode - first_special_opcode_);
      row.address += std::uint64_t{instruction_size_} * (adjusted / line_range_);
      row.line += static_cast<std::uint32_t>(line_base_ + adjusted % line_range_);
      return Step::row;
    }
    switch (opcode) {
      case 0:
        if (ends_sequence(code.split(code.uleb()), row, files)) return Step::end_of_sequence;
        break;
      case DW_LNS_copy: return Step::row;
      case DW_LNS_advance_pc: row.address += instruction_size_ * code.uleb(); break;
      case DW_LNS_advance_line: row.line += static_cast<std::uint32_t>(code.sleb()); break;
      case DW_LNS_set_file: row.file = static_cast<std::uint32_t>(code.uleb()); break;
      case DW_LNS_set_column: row.column = static_cast<std::uint32_t>(code.uleb()); break;
      case DW_LNS_const_add_pc:
        row.address += std::uint64_t{instruction_size_} * ((255U - first_special_opcode_) / line_range_);
        break;
      case DW_LNS_fixed_advance_pc: row.address += code.u16(); break;
      default:
        for (auto left = static_cast<unsigned>(operand_counts_[opcode - 1]); left > 0; --left) code.uleb();
    }
  }
  return Step::end_of_program;
}

void LineTable::index_program(std::uint64_t lowest_code) {
  constexpr unsigned kRowsForEachCheckpoint = 32;
  std::vector<RangeIndex<Sequence>::Range> sequences;
  ByteCursor code = program_;
  for (Step step = Step::end_of_sequence; step != Step::end_of_program;) {
    const auto first = static_cast<std::uint32_t>(checkpoints_.size());
    Row row;
    for (unsigned rows = 0; (step = run_to_next_row(code, row, &files_)) == Step::row; ++rows) {
      if (rows % kRowsForEachCheckpoint == 0) checkpoints_.push_back({row, code.position()});
    }
    if (step == Step::end_of_sequence && first < checkpoints_.size() &&
        checkpoints_[first].row.address >= lowest_code) {
      sequences.push_back(
          {checkpoints_[first].row.address, row.address, {first, static_cast<std::uint32_t>(checkpoints_.size())}});
    } else {
      checkpoints_.resize(first);
    }
  }
  checkpoints_.shrink_to_fit();
  sequences_ = RangeIndex<Sequence>(std::move(sequences));
}

std::optional<LineTable::Row> LineTable::find(std::uint64_t address) const {
  const Sequence* sequence = sequences_.find(address);
  if (sequence == nullptr) return std::nullopt;
  const auto after = std::upper_bound(
      checkpoints_.begin() + sequence->first_checkpoint + 1, checkpoints_.begin() + sequence->end_checkpoint, address,
      [](std::uint64_t wanted, const Checkpoint& checkpoint) { return wanted < checkpoint.row.address; });
  ByteCursor code = program_;
  code.skip(static_cast<std::uint64_t>(after[-1].next - code.position()));
  Row found = after[-1].row;
  for (Row row = found; run_to_next_row(code, row) == Step::row && row.address <= address;) found = row;
  return found;
}

void LineTable::add_boundaries(std::vector<std::uint64_t>& addresses) const {
  ByteCursor code = program_;
  Row row;
  for (Step step{}; (step = run_to_next_row(code, row)) != Step::end_of_program;) {
    addresses.push_back(row.address);
    if (step == Step::end_of_sequence) row = {};
  }
}

std::string LineTable::path(std::uint32_t file) const {
  if (file >= files_.size()) return {};
  std::string path(unit_.text(files_[file].name));
  const auto prepend = [&](const Value& folder) {
    const std::string_view text = path.empty() || path.starts_with('/') ? "" : unit_.text(folder);
    if (!text.empty()) path.insert(0, text.ends_with('/') ? std::string(text) : std::string(text) + '/');
  };
  const std::uint64_t folder = files_[file].folder;
  if (folder < folders_.size()) prepend(folders_[folder].name);
  // From DWARF 5 on, folder 0 is the unit's own.
  if (folder != 0 || layout_.version < 5) prepend(unit_.root().folder);
  return path;
}

}  // namespace perfsym::core::dwarf
