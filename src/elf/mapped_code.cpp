#include "elf/mapped_code.h"

#include <set>

namespace perfsym::core {
namespace {

/// A recording does not say which the machine had.
constexpr std::uint64_t kPageSizes[] = {4 << 10, 16 << 10, 64 << 10};

bool is_code(const Segment& segment) { return segment.type == PT_LOAD && segment.is_executable(); }

}  // namespace

bool has_code(const ElfFile& file) {
  const auto is_left_out = [](const Section& section) { return section.is_code() && section.type == SHT_NOBITS; };
  const auto is_stored = [](const Section& section) { return section.is_code() && section.type != SHT_NOBITS; };
  return std::ranges::none_of(file.sections(), is_left_out) || std::ranges::any_of(file.sections(), is_stored);
}

bool could_be_mapped(const ElfFile& file, const MappedCode& code) {
  const std::uint64_t start = code.offset.value;
  const std::uint64_t end = saturating_add(start, code.length);
  // `perf inject` makes up mappings that are not of whole pages.
  if (std::ranges::none_of(file.segments(), is_code) || (start | end) % kPageSizes[0] != 0) return true;
  for (const std::uint64_t page : kPageSizes) {
    for (const Segment& segment : file.segments()) {
      const std::uint64_t first = segment.offset.value / page * page;
      const std::uint64_t last = align_up(saturating_add(segment.offset.value, segment.file_size), page);
      if ((start | end) % page != 0 || !is_code(segment) || start >= last || end <= first) continue;
      // A loader may first map the whole span of a file, and a program all from its code on.
      if (start == file.start().value || (start >= first && end <= last)) return true;
      if (start == first && end <= align_up(file.bytes().size(), page)) return true;
    }
  }
  return false;
}

std::optional<ElfAddress> address_by_debug_file(const ElfFile& debug_file, const MappedCode& code) {
  const Segment* first = debug_file.segment_of_type(PT_LOAD);
  if (first != nullptr && is_code(*first) && code.offset.value == 0)
    return ElfAddress{first->address.value / kPageSizes[0] * kPageSizes[0]};
  std::set<std::uint64_t> starts;
  for (const std::uint64_t page : kPageSizes) {
    for (const Segment& segment : debug_file.segments()) {
      const std::uint64_t start = segment.address.value / page * page;
      const bool fits =
          align_up(saturating_add(segment.address.value, segment.memory_size), page) - start == code.length;
      if (is_code(segment) && fits && code.offset.value % page == 0) starts.insert(start);
    }
  }
  return starts.size() == 1 ? std::optional(ElfAddress{*starts.begin()}) : std::nullopt;
}

}  // namespace perfsym::core
