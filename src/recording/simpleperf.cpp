#include "recording/simpleperf.h"

#include <fmt/format.h>
#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "base/text.h"

namespace perfsym::core::simpleperf {
namespace {

constexpr std::uint32_t number_field(std::uint32_t tag) {
  return protozero::tag_and_type(tag, protozero::pbf_wire_type::varint);
}

constexpr std::uint32_t bytes_field(std::uint32_t tag) {
  return protozero::tag_and_type(tag, protozero::pbf_wire_type::length_delimited);
}

EmbeddedFile::Kind kind_of(std::uint32_t code) {
  return static_cast<EmbeddedFile::Kind>(std::min(code, static_cast<std::uint32_t>(EmbeddedFile::Kind::unknown)));
}

EmbeddedFile::Symbol read_symbol(protozero::pbf_reader message) {
  EmbeddedFile::Symbol symbol;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case number_field(1): symbol.address = message.get_uint64(); break;
      case number_field(2): symbol.size = message.get_uint32(); break;
      case bytes_field(3): symbol.name = message.get_string(); break;
      default: message.skip();
    }
  }
  return symbol;
}

std::uint64_t read_offset(protozero::pbf_reader message) {
  return message.next(1, protozero::pbf_wire_type::varint) ? message.get_uint64() : 0;
}

EmbeddedFile read_file(protozero::pbf_reader message) {
  EmbeddedFile file;
  file.kind = EmbeddedFile::Kind::kernel;  // protobuf leaves out a zero
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes_field(1): file.path = message.get_string(); break;
      case number_field(2): file.kind = kind_of(message.get_uint32()); break;
      case number_field(3): file.lowest_address = message.get_uint64(); break;
      case bytes_field(4): file.symbols.push_back(read_symbol(message.get_message())); break;
      case bytes_field(6):
      case bytes_field(7): file.offset_of_lowest_address = read_offset(message.get_message()); break;
      default: message.skip();
    }
  }
  return file;
}

}  // namespace

void read_files(ByteCursor cursor, Metadata& metadata) {
  while (!cursor.empty()) {
    ByteCursor entry = cursor.split(cursor.u32());
    EmbeddedFile file;
    file.path = entry.c_string();
    file.kind = kind_of(entry.u32());
    file.lowest_address = entry.u64();
    for (std::uint32_t left = entry.u32(); left > 0; --left) {
      file.symbols.push_back({.address = entry.u64(), .size = entry.u32(), .name = std::string(entry.c_string())});
    }
    if ((file.kind == EmbeddedFile::Kind::elf || file.kind == EmbeddedFile::Kind::module) && entry.left() >= 8) {
      if (const std::uint64_t offset = entry.u64(); offset != UINT64_MAX) file.offset_of_lowest_address = offset;
    }
    metadata.embedded_files.push_back(std::move(file));
  }
}

void read_file_messages(ByteCursor cursor, Metadata& metadata) {
  try {
    while (!cursor.empty()) {
      const std::string_view message = as_text(cursor.take(cursor.u32()));
      metadata.embedded_files.push_back(read_file({message.data(), message.size()}));
    }
  } catch (const protozero::exception& error) {
    throw CorruptInput(fmt::format("a symbol table is damaged ({})", error.what()));
  }
}

void read_info(ByteCursor cursor, Metadata& metadata) {
  while (!cursor.empty()) {
    const std::string_view key = cursor.c_string();
    const std::string_view value = cursor.c_string();
    if (key != "event_type_info") continue;
    for (const std::string_view line : split(value, '\n')) {
      const std::vector<std::string_view> words = split(line, ',');  // name, type, config
      if (words.size() != 3) continue;
      for (Event& event : metadata.events.all()) {
        if (parse_decimal(words[1]) == event.type && parse_decimal(words[2]) == event.config) event.name = words[0];
      }
    }
  }
}

}  // namespace perfsym::core::simpleperf
