#include "output/code/listing.h"

#include "output/wording.h"

namespace perfsym::core {
namespace {

std::string target_name(const Instruction& instruction, const Image& image, Symbolizer& symbolizer) {
  if (!instruction.target) return "";
  const Symbol* symbol = image.symbol_at(*instruction.target);
  if (symbol == nullptr) return "";
  const std::string_view name = symbolizer.readable(symbol->name);
  return *instruction.target == symbol->start ? std::string(name)
                                              : fmt::format("{}+{:#x}", name, *instruction.target - symbol->start);
}

}  // namespace

std::string instruction_text(const Instruction& instruction, const Image& image, Symbolizer& symbolizer) {
  const std::string target = target_name(instruction, image, symbolizer);
  return target.empty() ? instruction.text : fmt::format("{} <{}>", instruction.text, printable(target));
}

std::string source_heading(const Resolution& resolution, SourceFiles* sources) {
  const SourceFrame& frame = resolution.frames.front();
  std::string heading = position_text(frame.position, false);
  if (heading.empty()) return "";
  if (frame.is_inlined) heading += fmt::format(" (inlined {})", printable(frame.name));
  if (const auto line = sources == nullptr ? std::nullopt : sources->line(frame.position))
    heading += fmt::format("  {}", trimmed(*line));
  return heading;
}

JsonObject instruction_json(const Instruction& instruction, const Image& image, const Resolution& resolution,
                            Symbolizer& symbolizer, SourceFiles* sources) {
  const SourceFrame& innermost = resolution.frames.front();
  JsonObject json;
  json.text("dso", image.name()).address("vaddr", resolution.address).text("bytes", spaced_hex(instruction.bytes));
  if (image.machine() == EM_AARCH64 || image.machine() == EM_ARM) {
    json.address(
        "opcode",
        ByteCursor(instruction.bytes, std::endian::little).sized(static_cast<unsigned>(instruction.bytes.size())));
  }
  json.text("text", instruction.text).text_or_null("sym", resolution.function().name);
  if (innermost.is_inlined) json.text_or_null("inlined_sym", innermost.name);
  json.text_or_null("file", innermost.position.file).number_or_null("line", innermost.position.line);
  if (instruction.target)
    json.address("target", instruction.target).text_or_null("target_sym", target_name(instruction, image, symbolizer));
  if (const auto line = sources == nullptr ? std::nullopt : sources->line(innermost.position))
    json.text("source", *line);
  return json;
}

}  // namespace perfsym::core
