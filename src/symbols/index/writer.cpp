#include "symbols/index/writer.h"

#include "base/error.h"
#include "symbols/code_units.h"
#include "symbols/companion_files.h"
#include "symbols/dwarf/function_index.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/index/format.h"

namespace perfsym::core::debug_index {
namespace {

void append_all(std::string& bytes, std::initializer_list<std::uint64_t> numbers) {
  for (const std::uint64_t number : numbers) append_uleb(bytes, number);
}

/// What all units share.
class Records {
 public:
  explicit Records(const std::function<void(std::string_view)>& write) : write_(write) { add_name(""); }

  std::uint32_t add(std::string_view body) {
    const std::uint64_t offset = written_ + pending_.size();
    if (offset > UINT32_MAX) throw Error("the index is too large");
    append_numbers(pending_, checksum(as_bytes(body)));
    append_uleb(pending_, body.size());
    pending_ += body;
    // Linux maps a file in blocks as large as its writes, and a lookup should not bring in megabytes.
    constexpr std::size_t kWriteSize = 32 << 10;
    if (pending_.size() >= kWriteSize) flush();
    return static_cast<std::uint32_t>(offset);
  }

  std::uint32_t add_name(std::string_view name) {
    const auto [known, is_new] = names_.try_emplace(name);
    return is_new ? known->second = add(name) : known->second;
  }

  std::uint32_t add_file(std::string_view path, Bytes md5) {
    std::string body;
    append_uleb(body, md5.size());
    body.append(as_text(md5)).append(path);
    const auto [known, is_new] = file_numbers_.try_emplace(body, files_.size() + 1);
    if (is_new) files_.push_back(add(body));
    return known->second;
  }

  void finish() {
    std::string body;
    append_uleb(body, stretches.size());
    for (const auto& [start, record] : stretches) append_numbers(body, start);
    for (const auto& [start, record] : stretches) append_numbers(body, record);
    for (const std::uint32_t record : files_) append_numbers(body, record);
    append_numbers(pending_, add(body));
    flush();
  }

  std::map<std::uint64_t, std::uint32_t> stretches;

 private:
  void flush() {
    write_(pending_);
    written_ += std::exchange(pending_, {}).size();
  }

  const std::function<void(std::string_view)>& write_;
  std::string pending_;
  std::uint64_t written_ = 0;
  HashMap<std::string_view, std::uint32_t> names_;
  HashMap<std::string, std::uint32_t> file_numbers_;
  std::vector<std::uint32_t> files_;
};

/// Asks one unit at each address where its answer may change.
class UnitWriter {
 public:
  UnitWriter(const CodeUnits& units, std::uint32_t number, Bytes line_section, Records& records)
      : number_(number),
        unit_(*units.list.units()[number]),
        functions_(unit_, units.lowest_code),
        lines_(unit_, line_section, units.lowest_code),
        records_(records) {
    functions_.add_boundaries(boundaries_);
    lines_.add_boundaries(boundaries_);
    std::ranges::sort(boundaries_);
    boundaries_.erase(std::unique(boundaries_.begin(), boundaries_.end()), boundaries_.end());
  }

  void add_range(std::uint64_t start, std::uint64_t end) {
    // A lookup reads a stretch from its start, which repeats all scopes.
    constexpr unsigned kChangesInStretch = 24;
    auto next = std::ranges::upper_bound(boundaries_, start);
    for (std::uint64_t address = start; address < end;) {
      std::uint32_t& record = records_.stretches[address];
      std::string body;
      append_uleb(body, number_);
      std::vector<std::uint64_t> entries;
      for (std::uint64_t changes = 0, last = address; changes < kChangesInStretch && address < end; ++changes) {
        append_uleb(body, address - std::exchange(last, address));
        add_change(body, address, entries);
        address = next == boundaries_.end() ? end : *next++;
      }
      record = records_.add(body);
    }
  }

 private:
  void add_change(std::string& body, std::uint64_t address, std::vector<std::uint64_t>& entries) {
    const auto row = lines_.find(address);
    row ? append_all(body, {file(row->file), row->line, row->column, row->discriminator})
        : append_all(body, {0, 0, 0, 0});
    const std::vector<std::uint64_t> earlier = std::exchange(entries, functions_.entries_at(address));
    const auto kept = static_cast<std::size_t>(std::ranges::mismatch(entries, earlier).in1 - entries.begin());
    append_all(body, {kept, entries.size() - kept});
    for (std::size_t depth = kept; depth < entries.size(); ++depth) body += scope(entries[depth], depth == 0);
  }

  const std::string& scope(std::uint64_t entry, bool is_real) {
    std::string& known = scopes_[entry];
    if (!known.empty()) return known;
    const dwarf::Scope scope = dwarf::read_scope(unit_, entry);
    std::string function;
    append_all(function, {records_.add_name(scope.name), scope.declaration_line, scope.declaration.offset,
                          scope.declaration_file ? file(*scope.declaration_file) : 0,
                          records_.add_name(enclosing_.name_of(scope.declaration))});
    const auto tail_calls = is_real ? dwarf::read_tail_calls(unit_, entry) : std::nullopt;
    append_uleb(function, tail_calls ? 1 : 0);
    for (const dwarf::TailCall& call : tail_calls.value_or(std::vector<dwarf::TailCall>()))
      append_all(function, {call.end, records_.add_name(call.target_name), call.target_address});
    std::uint32_t& record = function_records_[function];
    if (record == 0) record = records_.add(function);
    append_all(known, {record, file(scope.call_file), scope.call_line, scope.call_column});
    return known;
  }

  std::uint32_t file(std::uint32_t index) {
    std::uint32_t& number = file_numbers_[index];
    if (number == 0) number = records_.add_file(lines_.path(index), lines_.md5(index));
    return number;
  }

  std::uint32_t number_;
  const dwarf::Unit& unit_;
  dwarf::FunctionIndex functions_;
  dwarf::LineTable lines_;
  dwarf::EnclosingFunctions enclosing_;
  Records& records_;
  std::vector<std::uint64_t> boundaries_;
  HashMap<std::uint64_t, std::string> scopes_;
  HashMap<std::string, std::uint32_t> function_records_;
  HashMap<std::uint32_t, std::uint32_t> file_numbers_;
};

void add_units(const CodeUnits& units, Bytes line_section, Records& records) {
  std::map<std::uint32_t, std::vector<dwarf::AddressRange>> by_unit;
  for (const auto& [start, end, unit] : units.ranges.pieces()) {
    by_unit[unit].push_back({start, end});
    records.stretches[start] = kNotIndexed;
    records.stretches[end] = kNoFrames;
  }
  for (const auto& [unit, ranges] : by_unit) try {
      // Its files may come and go.
      if (units.list.units()[unit]->root().split_name) continue;
      UnitWriter writer(units, unit, line_section, records);
      for (const auto& [start, end] : ranges) writer.add_range(start, end);
    } catch (const CorruptInput&) {
      for (const auto& [start, end] : ranges) {
        for (auto at = records.stretches.find(start); at->first < end; ++at) at->second = kNotIndexed;
      }
    }
}

}  // namespace

void write_index(const ElfFile& file, const ElfFile* supplement, const std::function<void(std::string_view)>& write) {
  Records records(write);
  try {
    std::optional<dwarf::UnitList> shared;
    if (supplement != nullptr) shared.emplace(dwarf_sections(*supplement));
    const CodeUnits units(file, [&] { return shared ? &*shared : nullptr; });
    if (!units.damage.empty()) throw CorruptInput(units.damage.front());
    add_units(units, file.content(".debug_line"), records);
  } catch (const CorruptInput&) {
    // Then the DWARF itself is read and gives its warnings, and no later run tries again.
    records.stretches = {{0, kNotIndexed}};
  }
  records.finish();
}

}  // namespace perfsym::core::debug_index
