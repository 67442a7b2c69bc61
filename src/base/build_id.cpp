#include "base/build_id.h"

#include <elf.h>
#include <fmt/format.h>

#include "base/address.h"
#include "base/byte_cursor.h"
#include "base/text.h"

namespace perfsym::core {

BuildId::BuildId(Bytes bytes) : bytes_(as_text(bytes)) {
  if (bytes_.find_first_not_of('\0') == std::string::npos) bytes_.clear();
}

BuildId BuildId::from_notes(Bytes notes, std::endian order) {
  constexpr std::size_t kNoteHeaderSize = 12;
  constexpr std::size_t kLongestId = 64;
  while (notes.size() >= kNoteHeaderSize) {
    ByteCursor header(notes, order);
    const std::uint32_t name_size = header.u32();
    const std::uint32_t size = header.u32();
    const std::uint32_t type = header.u32();
    const std::uint64_t start = kNoteHeaderSize + align_up(name_size, 4);
    if (type == NT_GNU_BUILD_ID && text_until_nul(clamped(notes, kNoteHeaderSize, name_size)) == "GNU") {
      return size <= kLongestId ? BuildId(clamped(notes, start, size)) : BuildId();
    }
    notes = clamped(notes, start + align_up(size, 4));
  }
  return {};
}

std::optional<BuildId> BuildId::from_hex(std::string_view digits) {
  BuildId id;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    const auto byte = parse_hex(digits.substr(0, 2));
    if (!byte) break;
    id.bytes_ += static_cast<char>(*byte);
  }
  return digits.empty() ? std::optional(id) : std::nullopt;
}

std::string BuildId::hex() const {
  std::string text;
  for (const char byte : bytes_) text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return text;
}

bool BuildId::denotes(const BuildId& actual) const {
  constexpr std::size_t kRecordedSize = 20;
  if (bytes_.size() != kRecordedSize || actual.empty()) return *this == actual;
  std::string as_recorded = actual.bytes_;
  as_recorded.resize(kRecordedSize, '\0');
  return bytes_ == as_recorded;
}

}  // namespace perfsym::core
