#include "elf/go_table.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"
#include "base/limits.h"

namespace perfsym::core {
namespace {

constexpr std::uint32_t kGo118 = 0xfffffff0;
constexpr std::uint32_t kGo120 = 0xfffffff1;

/// Some linkers leave the pointers of a position-independent program to its relocations alone.
std::vector<std::uint64_t> relocated_words(const ElfFile& file, const Section& section, unsigned word) {
  std::vector<std::uint64_t> words;
  for (ByteCursor cursor(file.stored_bytes(section), file.order()); cursor.left() >= word;)
    words.push_back(cursor.sized(word));
  const Section* table = file.section(".rela.dyn");
  for (const Relocation& relocation : table == nullptr ? std::vector<Relocation>() : file.relocations(*table)) {
    const std::uint64_t index = (relocation.offset - section.address.value) / word;
    if (index < words.size() && relocation.symbol == 0 && relocation.addend)
      words[index] = static_cast<std::uint64_t>(*relocation.addend);
  }
  return words;
}

/// The words of the runtime's description of the program, which starts with the addresses of the table and its names.
std::vector<std::uint64_t> read_module(const ElfFile& file, ElfAddress table, ElfAddress names) {
  constexpr std::size_t kWords = 44;
  const unsigned word = file.word_size();
  for (const Section* section : {file.section(".go.module"), file.section(".noptrdata")}) {
    const std::vector<std::uint64_t> words =
        section == nullptr ? std::vector<std::uint64_t>() : relocated_words(file, *section, word);
    const std::array start{table.value, names.value};
    const auto module = std::ranges::search(words, start).begin();
    if (words.end() - module >= static_cast<std::ptrdiff_t>(kWords)) return {module, module + kWords};
  }
  return {};
}

/// The system's linker merges the table of a position-independent program into its other constants.
Bytes find_merged_table(const ElfFile& file, const Section& section) {
  constexpr std::size_t kHeaderStart = 8;
  const Bytes bytes = file.stored_bytes(section);
  for (std::size_t at = 0; at + kHeaderStart <= bytes.size(); at += file.word_size()) {
    ByteCursor header(bytes, file.order(), at);
    const std::uint32_t version = header.u32();
    if ((version == kGo118 || version == kGo120) && header.u16() == 0 && std::has_single_bit(header.u8()) &&
        header.u8() == file.word_size())
      return bytes.subspan(at);
  }
  return {};
}

}  // namespace

std::unique_ptr<GoTable> GoTable::read(const ElfFile& file) try {
  const Section* section = file.section(".gopclntab");
  if (section == nullptr) section = file.section(".data.rel.ro.gopclntab");
  if (section != nullptr)
    return std::unique_ptr<GoTable>(new GoTable(file, file.stored_bytes(*section), section->address));
  section = file.section(".noptrdata") == nullptr ? nullptr : file.section(".data.rel.ro");
  const Bytes table = section == nullptr ? Bytes() : find_merged_table(file, *section);
  return table.empty()
             ? nullptr
             : std::unique_ptr<GoTable>(new GoTable(file, table, section->address + (section->size - table.size())));
} catch (const CorruptInput&) {
  return nullptr;
}

std::size_t GoTable::word_of_constants(std::span<const std::uint64_t> module, bool is_from_1_20) {
  if (!is_from_1_20) return 37;
  // Go 1.27 has the size of some types between their start and their end, and then the offset and size of the itabs.
  constexpr std::size_t kTypes = 37;
  const std::uint64_t size = module[kTypes + 2] - module[kTypes];
  const bool is_from_1_27 = module[kTypes + 2] > module[kTypes] && module[kTypes + 1] <= size &&
                            module[kTypes + 3] + module[kTypes + 4] <= size;
  return kTypes + (is_from_1_27 ? 5 : 2);
}

GoTable::GoTable(const ElfFile& file, Bytes table, ElfAddress address) : order_(file.order()) {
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

  const auto module = read_module(file, address, address + (table.size() - names_.size()));
  const std::size_t read_only_data = module.empty() ? 0 : word_of_constants(module, is_from_1_20_);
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
