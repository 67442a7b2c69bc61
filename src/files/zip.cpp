#include "files/zip.h"

#include "base/byte_cursor.h"
#include "base/error.h"

namespace perfsym::core {

Bytes find_zip_member(Bytes zip, const std::function<bool(std::string_view, Bytes)>& is_wanted) {
  constexpr std::endian kOrder = std::endian::little;
  const std::size_t end_record = as_text(zip).rfind("PK\5\6");
  if (end_record == std::string_view::npos) throw CorruptInput("the zip file has no directory");
  ByteCursor directory(zip, kOrder, ByteCursor(zip, kOrder, end_record + 16).u32());
  while (as_text(directory.rest()).starts_with("PK\1\2")) {
    const Bytes entry = directory.take(46);
    const auto half = [&](std::size_t at) { return load<std::uint16_t>(&entry[at], kOrder); };
    const auto word = [&](std::size_t at) { return load<std::uint32_t>(&entry[at], kOrder); };
    const std::string_view name = as_text(directory.take(half(28)));
    directory.skip(std::size_t{half(30)} + half(32));  // extra fields, comment
    if (half(10) != 0) continue;                       // compressed
    ByteCursor member(zip, kOrder, std::uint64_t{word(42)} + 26);
    const std::size_t name_size = member.u16();
    member.skip(name_size + member.u16());
    if (const Bytes bytes = member.take(word(20)); !bytes.empty() && is_wanted(name, bytes)) return bytes;
  }
  throw CorruptInput("no uncompressed member of the zip file is the one that was mapped");
}

}  // namespace perfsym::core
