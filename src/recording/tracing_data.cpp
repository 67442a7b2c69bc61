#include "recording/tracing_data.h"

#include "base/byte_cursor.h"
#include "base/error.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

void read_formats(ByteCursor& cursor, std::string_view system, TracingData& data) {
  for (std::uint32_t left = cursor.u32(); left > 0; --left) {
    const std::string_view text = as_text(cursor.take(cursor.u64()));
    std::string_view lines = text;
    const auto next_value = [&] {
      std::string_view line = take_line(lines);
      take_word(line);
      return trimmed(line);
    };
    const std::string_view name = next_value();
    if (const auto id = parse_decimal(next_value()))
      data.formats.try_emplace(*id, TracingData::Format{system, name, text});
  }
}

}  // namespace

TracingData TracingData::read(std::string_view bytes) {
  TracingData data;
  if (!bytes.starts_with(kMagic)) return data;
  try {
    ByteCursor cursor(as_bytes(bytes), std::endian::little, kMagic.size());
    cursor.c_string();  // version
    data.order = cursor.u8() != 0 ? std::endian::big : std::endian::little;
    data.long_size = cursor.u8() == 4 ? 4 : 8;
    cursor = ByteCursor(cursor.rest(), data.order, 4);  // page size
    for (int header = 0; header < 2; ++header) {        // the layouts of a ring's page and of its events
      cursor.c_string();
      cursor.skip(cursor.u64());
    }
    read_formats(cursor, "ftrace", data);
    for (std::uint32_t left = cursor.u32(); left > 0; --left) read_formats(cursor, cursor.c_string(), data);
    cursor.skip(cursor.u32());  // kallsyms, which perf leaves empty
    data.printk_formats = as_text(cursor.take(cursor.u32()));
  } catch (const CorruptInput&) {
    return data;
  }
  return data;
}

const TracingData::Format* TracingData::format_with_id(std::uint64_t id) const {
  const auto found = formats.find(id);
  return found == formats.end() ? nullptr : &found->second;
}

std::optional<TracingData::Number> TracingData::Format::number(std::string_view field) const {
  for (std::string_view rest = text; !rest.empty();) {
    const std::vector<std::string_view> parts = split(take_line(rest), ';');  // field:TYPE NAME; offset:N; size:N;
    if (parts.size() < 3 || parts[0].substr(parts[0].rfind(' ') + 1) != field) continue;
    const auto offset = parse_decimal(parts[1].substr(parts[1].find(':') + 1));
    const std::uint64_t size = parse_decimal(parts[2].substr(parts[2].find(':') + 1)).value_or(0);
    if (offset && size <= 8 && std::has_single_bit(size)) return Number{*offset, static_cast<unsigned>(size)};
  }
  return std::nullopt;
}

}  // namespace perfsym::core
