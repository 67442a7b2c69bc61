#include "output/script/frame_printer.h"

#include "base/text.h"
#include "output/wording.h"

namespace perfsym::core {

std::string FramePrinter::symbol_text(const Resolution& resolution, const SourceFrame& frame, bool has_offset,
                                      unsigned step) {
  if (frame.name.empty()) return "[unknown]";
  if (!has_offset || resolution.symbol == nullptr || !resolution.address) return printable(frame.name);
  return fmt::format("{}+{:#x}", printable(frame.name), *resolution.address - resolution.symbol->start + step);
}

std::string FramePrinter::file_text(const Location& location, unsigned step) const {
  if (!fields_.has(Field::dso)) return "";
  if (location.image == nullptr) return " ([unknown])";
  const std::string name = printable(location.image->name());
  return fields_.has(Field::dsoff) ? fmt::format(" ({}+{:#x})", name, location.offset.value + step) : " (" + name + ")";
}

std::string FramePrinter::source_text(const SourceFrame& frame) const {
  return "\n  " + (frame.position.file.empty() ? "??:0" : position_text(frame.position, has_full_paths_));
}

FramePrinter::Lines FramePrinter::make_lines(const Location& location, std::uint64_t address, unsigned step) {
  static const Resolution kNameless{.frames = {SourceFrame()}};
  const Resolution& resolution =
      fields_.has_any({Field::sym, Field::srcline}) ? symbolizer_.resolve(location) : kNameless;
  Lines lines{.address = address};
  for (const SourceFrame& frame : resolution.frames) {
    lines.address_positions.push_back(static_cast<std::uint32_t>(lines.text.size() + 1));
    lines.text += fmt::format("\t{:16x}", address);
    if (fields_.has(Field::sym)) lines.text += " " + symbol_text(resolution, frame, fields_.has(Field::symoff), step);
    if (!frame.is_inlined) lines.text += file_text(location, step);
    if (fields_.has(Field::srcline) && location.image != nullptr) lines.text += source_text(frame);
    lines.text += frame.is_inlined ? " (inlined)\n" : "\n";
  }
  lines.text.shrink_to_fit();
  return lines;
}

void FramePrinter::add_chain(TextBuffer& text, const Stack& stack) {
  for (const StackFrame& frame : stack.frames) {
    const std::uint64_t address = printed_address(frame).value;
    const auto step = static_cast<unsigned>(address - frame.lookup_address().value);
    const Lines& lines =
        lines_[step].get(frame.location_id, [&] { return make_lines(*frame.location, address, step); });
    char* copy = text.extend(lines.text.size());
    std::memcpy(copy, lines.text.data(),
                lines.text.size());  // NOLINT(bugprone-not-null-terminated-result): not a C string
    if (address == lines.address) continue;
    for (const std::uint32_t position : lines.address_positions) write_padded_hex(copy + position, address);
  }
}

void FramePrinter::add_address(TextBuffer& text, std::uint64_t address, const Location& location) {
  write_padded_hex(text.extend(16), address);
  text.add(names_.get(location.id, [&] {
    if (!fields_.has(Field::sym)) return file_text(location);
    const Resolution& resolution = symbolizer_.resolve(location);
    return " " + symbol_text(resolution, resolution.function(), fields_.has(Field::symoff)) + file_text(location);
  }));
}

void FramePrinter::add_source_line(TextBuffer& text, const Location& location) {
  if (fields_.has(Field::srcline) && location.image != nullptr)
    text.add(source_text(symbolizer_.resolve(location).frames.front()));
}

}  // namespace perfsym::core
