#include "elf/go_table.h"

#include "base/error.h"
#include "base/limits.h"

namespace perfsym::core {
namespace {

constexpr std::uint32_t kGo118 = 0xfffffff0;
constexpr std::uint32_t kGo120 = 0xfffffff1;

/// The words of the runtime's description of the program, which starts with the addresses of the table and its names.
std::vector<std::uint64_t> read_module(const ElfFile& file, ElfAddress table, ElfAddress names) {
  constexpr std::size_t kWords = 42;
  const unsigned word = file.word_size();
  for (const Section* section : {file.section(".go.module"), file.section(".noptrdata")}) {
    const Bytes bytes = section == nullptr ? Bytes() : file.stored_bytes(*section);
    for (std::size_t offset = 0; offset + kWords * word <= bytes.size(); offset += word) {
      ByteCursor cursor(bytes, file.order(), offset);
      if (cursor.sized(word) != table.value || cursor.sized(word) != names.value) continue;
      std::vector<std::uint64_t> words{table.value, names.value};
      while (words.size() < kWords) words.push_back(cursor.sized(word));
      return words;
    }
  }
  return {};
}

}  // namespace

std::unique_ptr<GoTable> GoTable::read(const ElfFile& file) try {
  const Section* section = file.section(".gopclntab");
  if (section == nullptr) section = file.section(".data.rel.ro.gopclntab");
  return section == nullptr ? nullptr : std::unique_ptr<GoTable>(new GoTable(file, *section));
} catch (const CorruptInput&) {
  return nullptr;
}

GoTable::GoTable(const ElfFile& file, const Section& section) : order_(file.order()) {
  const Bytes table = file.stored_bytes(section);
  const unsigned word = file.word_size();
  ByteCursor header = at(table, 0);
  const std::uint32_t version = header.u32();
  if (version != kGo118 && version != kGo120) throw CorruptInput("an unknown form of Go's table");
  is_from_1_20_ = version == kGo120;
  header.skip(2);
  instruction_size_ = header.u8();
  header.skip(1);
  const std::uint64_t count = header.sized(word);
  header.skip(word);  // files
  ElfAddress text{header.sized(word)};
  for (Bytes* part : {&names_, &file_offsets_, &files_, &values_, &functions_})
    *part = at(table, header.sized(word)).rest();

  constexpr std::size_t kText = 22;
  const std::size_t read_only_data = is_from_1_20_ ? 39 : 37;
  const auto module = read_module(file, section.address, section.address + (table.size() - names_.size()));
  if (!module.empty()) text = {module[kText]};
  // The start of the read-only data comes just before the wanted word, which shows that the layout is the known one.
  const Section* constants = file.section(".rodata");
  if (!module.empty() && constants != nullptr && constants->holds({module[read_only_data]}))
    function_data_ = file.bytes_at({module[read_only_data + 1]});
  if (text.value == 0) throw CorruptInput("Go's table does not say where its code starts");

  std::vector<Symbol> symbols;
  ByteCursor entries = at(functions_, 0);
  for (std::uint32_t start = entries.u32(); symbols.size() < count;) {
    const std::uint32_t name = at(functions_, std::uint64_t{entries.u32()} + 4).u32();
    const std::uint32_t end = entries.u32();
    symbols.push_back(
        {text_until_nul(clamped(names_, name, limits::kNameLength)), text + start, end - std::min(start, end)});
    start = end;
  }
  symbols_ = SymbolTable(std::move(symbols));
}

std::optional<GoTable::Function> GoTable::function_at(ElfAddress address) const {
  constexpr unsigned kInlinedCalls = 2;
  constexpr unsigned kCallTree = 3;
  const Symbol* symbol = symbols_.find(address);
  if (symbol == nullptr) return std::nullopt;
  const auto index = static_cast<std::uint64_t>(symbol - symbols_.all().data());
  ByteCursor fields = at(functions_, at(functions_, 8 * index + 4).u32());
  fields.skip(16);  // start, name, arguments, deferred return
  Function function{symbol->start, fields.u32(), fields.u32(), fields.u32()};
  const std::uint32_t tables = fields.u32();
  function.first_file = fields.u32();
  fields.skip(is_from_1_20_ ? 7 : 3);
  const std::uint8_t data = fields.u8();
  if (tables > kInlinedCalls && data > kCallTree) {
    function.inlined_calls = at(fields.rest(), std::uint64_t{4} * kInlinedCalls).u32();
    function.call_tree = at(fields.rest(), 4 * (std::uint64_t{tables} + kCallTree)).u32();
  }
  return function;
}

/// A table is pairs of a change of the value and the number of instructions for which it then holds.
std::int32_t GoTable::value_at(std::uint32_t table, std::uint64_t offset) const {
  std::uint64_t value = UINT64_MAX;
  ByteCursor cursor = at(values_, table);
  for (std::uint64_t end = 0; table != 0;) {
    const std::uint64_t change = cursor.uleb();
    if (change == 0 && end > 0) break;
    value += (change >> 1U) ^ -(change & 1U);
    end += cursor.uleb() * instruction_size_;
    if (offset < end) return static_cast<std::int32_t>(value);
  }
  return -1;
}

GoTable::Frame GoTable::frame_in(const Function& function, std::uint64_t offset, std::string_view name) const {
  const std::int32_t file = value_at(function.files, offset);
  const std::int32_t line = value_at(function.lines, offset);
  if (file < 0 || line < 0) return {name};
  const std::uint32_t path = at(file_offsets_, 4 * (std::uint64_t{function.first_file} + file)).u32();
  return {name, text_until_nul(clamped(files_, path, limits::kNameLength)), static_cast<std::uint32_t>(line)};
}

std::vector<GoTable::Frame> GoTable::frames_at(ElfAddress address) const try {
  const std::optional<Function> function = function_at(address);
  if (!function) return {};
  std::vector<Frame> frames;
  std::uint64_t offset = address - function->start;
  while (!function_data_.empty() && function->call_tree != UINT32_MAX && frames.size() < limits::kInlineDepth) {
    const std::int32_t call = value_at(function->inlined_calls, offset);
    if (call < 0) break;
    ByteCursor fields =
        at(function_data_, function->call_tree + (is_from_1_20_ ? 16 : 20) * static_cast<std::uint64_t>(call));
    fields.skip(is_from_1_20_ ? 4 : 12);
    frames.push_back(frame_in(*function, offset, text_until_nul(clamped(names_, fields.u32(), limits::kNameLength))));
    offset = fields.u32();  // of an instruction that has the position of the call
  }
  frames.push_back(frame_in(*function, offset, symbols_.find(address)->name));
  return frames;
} catch (const CorruptInput&) {
  return {};
}

std::optional<std::int32_t> GoTable::frame_size_at(ElfAddress address) const try {
  const std::optional<Function> function = function_at(address);
  const std::int32_t size = function ? value_at(function->frame_sizes, address - function->start) : -1;
  return size < 0 || size > INT32_MAX / 2 ? std::nullopt : std::optional(size);
} catch (const CorruptInput&) {
  return std::nullopt;
}

}  // namespace perfsym::core
