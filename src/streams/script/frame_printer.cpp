#include "streams/script/frame_printer.h"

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
  return "\n  " + (frame.position.file.empty()
                       ? "??:0"
                       : position_text(frame.position.file, frame.position.line, has_full_paths_));
}

FramePrinter::Lines FramePrinter::make_lines(const Location& location, std::uint64_t address, unsigned step) {
  static const Resolution kNameless{.frames = {SourceFrame()}};
  const Resolution& resolution =
      fields_.has_any({Field::sym, Field::srcline}) ? symbolizer_.resolve(location) : kNameless;
  thread_local TextBuffer text;
  text.clear();
  for (const SourceFrame& frame : resolution.frames) {
    text.add('\t');
    write_padded_hex(text.extend(16), address);
    if (fields_.has(Field::sym)) {
      text.add(' ');
      text.add(symbol_text(resolution, frame, fields_.has(Field::symoff), step));
    }
    if (!frame.is_inlined) text.add(file_text(location, step));
    if (fields_.has(Field::srcline) && location.image != nullptr) text.add(source_text(frame));
    text.add(frame.is_inlined ? " (inlined)\n" : "\n");
  }
  Lines lines{std::make_unique_for_overwrite<char[]>(text.size()), address, static_cast<std::uint32_t>(text.size()),
              resolution.frames.size() > 1};
  text.view().copy(lines.text.get(), text.size());
  return lines;
}

void FramePrinter::add_chain(TextBuffer& text, const Stack& stack) {
  for (const StackFrame& frame : stack.frames) {
    const std::uint64_t address = printed_address(frame).value;
    const auto step = static_cast<unsigned>(address - frame.lookup_address().value);
    const Lines& lines =
        lines_[step].get(frame.location_id, [&] { return make_lines(*frame.location, address, step); });
    char* copy = text.extend(lines.size);
    std::memcpy(copy, lines.text.get(), lines.size);
    if (address == lines.address) continue;
    // Names have no raw tabs, so each tab is followed by the address.
    const std::string_view original(lines.text.get(), lines.has_inlines ? lines.size : 1);
    for (std::size_t tab = 0; tab != std::string_view::npos; tab = original.find('\t', tab + 1))
      write_padded_hex(copy + tab + 1, address);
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
