#include "unwind/frame_table.h"

#include <dwarf.h>

#include "base/error.h"

namespace perfsym::core {

FrameTable::FrameTable(const Image& image, ExceptionFrames tables, Format format) : tables_(tables), format_(format) {
  if (!use_linker_index(image)) build_index();
}

bool FrameTable::use_linker_index(const Image& image) try {
  if (tables_.index.empty()) return false;
  ByteCursor cursor(tables_.index, tables_.order);
  const std::uint8_t version = cursor.u8();
  const std::uint8_t frames_encoding = cursor.u8();
  const std::uint8_t count_encoding = cursor.u8();
  const std::uint8_t table_encoding = cursor.u8();
  if (version != 1) return false;
  const ElfAddress frames{read_pointer(cursor, frames_encoding, tables_.index, tables_.index_address)};
  if (tables_.frames.empty()) {  // a file without section headers
    tables_.frames = image.code_at(frames);
    tables_.frames_address = frames;
  }
  if (count_encoding == DW_EH_PE_omit || table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) return false;
  linker_index_ = cursor.take(read_pointer(cursor, count_encoding, tables_.index, tables_.index_address), 8);
  const std::size_t count = linker_index_.size() / 8;
  const auto start_of = [&](std::size_t entry) { return linker_index_field(2 * entry).value; };
  // lld sorts the signed distances as unsigned ones, which is out of order if code lies on both sides of the index.
  for (std::size_t entry = 1; entry < count; ++entry) {
    if (start_of(entry) < start_of(entry - 1)) return false;
  }
  linker_search_ = SortedSearch(count, start_of);
  return count > 0;
} catch (const CorruptInput&) {
  return false;
}

void FrameTable::build_index() {
  std::vector<RangeIndex<std::uint64_t>::Range> ranges;
  for (std::uint64_t offset = 0; offset + 4 < tables_.frames.size();) {
    const std::uint64_t start = std::exchange(offset, tables_.frames.size());
    try {
      const Header header = read_header(start);
      offset = header.next;
      if (!header.common_entry) continue;
      const FrameEntry entry = read_entry(header);
      // The linker points the entries of code that it has dropped at address 0.
      if (entry.start.value != 0 || format_ == Format::eh_frame)
        ranges.push_back({entry.start.value, saturating_add(entry.start.value, entry.size), start});
    } catch (const CorruptInput&) {
      continue;  // with the next entry, if this one's length could be read
    }
  }
  own_index_ = RangeIndex<std::uint64_t>(std::move(ranges));
}

ElfAddress FrameTable::linker_index_field(std::size_t index) const {
  return tables_.index_address +
         static_cast<std::int32_t>(load<std::uint32_t>(&linker_index_[4 * index], tables_.order));
}

std::optional<std::uint64_t> FrameTable::search_linker_index(ElfAddress address) const {
  const std::size_t count =
      linker_search_.count_up_to(address.value, [&](std::size_t entry) { return linker_index_field(2 * entry).value; });
  return count == 0 ? std::nullopt : std::optional(linker_index_field(2 * count - 1) - tables_.frames_address);
}

[[gnu::flatten]] std::optional<FrameEntry> FrameTable::find(ElfAddress address) const {
  std::optional<std::uint64_t> offset = search_linker_index(address);
  if (const std::uint64_t* listed = own_index_.find(address.value)) offset = *listed;
  if (!offset) return std::nullopt;
  const FrameEntry entry = read_entry(read_header(*offset));
  return address >= entry.start && address - entry.start < entry.size ? std::optional(entry) : std::nullopt;
}

FrameTable::Header FrameTable::read_header(std::uint64_t offset) const {
  ByteCursor cursor(tables_.frames, tables_.order, offset);
  std::uint64_t size = cursor.u32();
  const bool is_wide = size == UINT32_MAX;
  if (is_wide) size = cursor.u64();
  const std::uint64_t body_offset = tables_.frames.size() - cursor.left();
  Header header{.body = cursor.split(size), .next = body_offset + size};
  if (size == 0) return header;
  if (format_ == Format::eh_frame) {
    if (const std::uint32_t distance = header.body.u32(); distance != 0) header.common_entry = body_offset - distance;
  } else if (const std::uint64_t id = header.body.sized(is_wide ? 8 : 4); id != (is_wide ? UINT64_MAX : UINT32_MAX)) {
    header.common_entry = id;
  }
  return header;
}

FrameTable::Encodings FrameTable::read_common_entry(std::uint64_t offset, FrameEntry& entry) const {
  constexpr std::size_t kLongestAugmentation = 16;
  Header header = read_header(offset);
  if (header.common_entry) throw CorruptInput("a frame entry refers to another as its common entry");
  ByteCursor& body = header.body;
  const std::uint8_t version = body.u8();
  const std::string_view augmentation = text_until_nul(clamped(body.rest(), 0, kLongestAugmentation));
  body.skip(augmentation.size() + 1);
  if (version >= 4) body.skip(2);  // the sizes of addresses and segments
  entry.code_alignment = body.uleb();
  entry.data_alignment = body.sleb();
  entry.return_address = version == 1 ? body.u8() : body.uleb();
  Encodings encodings{.has_augmentation = augmentation.starts_with('z')};
  ByteCursor data = body.split(encodings.has_augmentation ? body.uleb() : 0);
  for (const char letter : augmentation) {
    if (letter == 'R') encodings.address = data.u8();
    if (letter == 'L') data.skip(1);
    if (letter == 'P') read_pointer(data, data.u8() & 0xfU, tables_.frames, {});
    if (letter == 'S') entry.is_signal_frame = true;
  }
  entry.initial_program = body;
  return encodings;
}

FrameEntry FrameTable::read_entry(Header header) const {
  if (!header.common_entry) throw CorruptInput("the index points at no function's entry");
  FrameEntry entry{.word_size = tables_.word_size};
  const Encodings encodings = read_common_entry(*header.common_entry, entry);
  entry.start = {read_pointer(header.body, encodings.address, tables_.frames, tables_.frames_address)};
  entry.size = read_pointer(header.body, encodings.address & 0xfU, tables_.frames, {});
  if (encodings.has_augmentation) header.body.skip(header.body.uleb());
  entry.program = header.body;
  return entry;
}

std::uint64_t FrameTable::read_pointer(ByteCursor& cursor, std::uint8_t encoding, Bytes section,
                                       ElfAddress base) const {
  std::uint64_t value = 0;
  switch (encoding & 0xf0U) {
    case DW_EH_PE_absptr: break;
    case DW_EH_PE_pcrel: value = base.value + static_cast<std::uint64_t>(cursor.position() - section.data()); break;
    case DW_EH_PE_datarel: value = base.value; break;
    default: throw CorruptInput("unknown pointer encoding");
  }
  switch (encoding & 0xfU) {
    case DW_EH_PE_absptr: value += cursor.sized(tables_.word_size); break;
    case DW_EH_PE_uleb128: value += cursor.uleb(); break;
    case DW_EH_PE_sleb128: value += cursor.sleb(); break;
    case DW_EH_PE_udata2: value += cursor.u16(); break;
    case DW_EH_PE_sdata2: value += static_cast<std::int16_t>(cursor.u16()); break;
    case DW_EH_PE_udata4: value += cursor.u32(); break;
    case DW_EH_PE_sdata4: value += cursor.s32(); break;
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8: value += cursor.u64(); break;
    default: throw CorruptInput("unknown pointer encoding");
  }
  return tables_.word_size == 4 ? value & UINT32_MAX : value;
}

}  // namespace perfsym::core
