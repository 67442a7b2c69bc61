#include "ingest/code_reader.h"

#include <fmt/format.h>

#include "base/byte_cursor.h"
#include "elf/elf_symbols.h"
#include "symbols/source_files.h"

namespace perfsym::core {
namespace {

class FileReader : public CodeReader {
 public:
  FileReader(std::shared_ptr<CodeKnowledge> code, Rows<BinaryId, const Image*> images)
      : code_(std::move(code)), images_(std::move(images)) {}

  Listing list(const CodeTables::Definition& host, bool has_lines) override {
    const Image& image = *images_[host.binary];
    Symbolizer& symbolizer = code_->symbolizer;
    const Symbol* symbol = image.symbol_at({host.start});
    Listing listing{symbol == nullptr ? host.stored_name : symbolizer.readable(symbol->name)};
    for (ElfAddress at{host.start}; at.value - host.start < host.size;) {
      const Instruction instruction = disassembler_.decode(image, at, host.is_thumb);
      if (instruction.bytes.empty()) break;
      const Resolution resolution = has_lines ? symbolizer.resolve(image, at) : Resolution();
      listing.instructions.push_back(
          listed_instruction(instruction, image, at, has_lines ? &resolution : nullptr, symbolizer));
      at = at + instruction.bytes.size();
    }
    return listing;
  }

  SourceText open_sources(bool warns) override {
    const auto files = std::make_shared<SourceFiles>(code_->symbolizer, warns ? code_->diagnostics : unheard_);
    return [files](std::string_view file, std::uint32_t line) { return files->line({file, line}); };
  }

  std::optional<std::uint64_t> start_of(BinaryId binary, std::string_view alias) override {
    const Image* image = images_[binary];
    if (image == nullptr) return std::nullopt;
    for (const ElfFile* file : {image->binary(), image->debug_file()}) {
      const auto address = file == nullptr ? std::nullopt : find_elf_symbol(*file, alias);
      if (const Symbol* symbol = address ? image->symbol_at(*address) : nullptr) return symbol->start.value;
    }
    return std::nullopt;
  }

 private:
  std::shared_ptr<CodeKnowledge> code_;
  Rows<BinaryId, const Image*> images_;
  Disassembler disassembler_;
  Diagnostics unheard_;
};

}  // namespace

ListedInstruction listed_instruction(const Instruction& instruction, const Image& image, ElfAddress address,
                                     const Resolution* resolution, Symbolizer& symbolizer) {
  ListedInstruction listed{image.name(), address.value, spaced_hex(instruction.bytes), {}, instruction.text};
  if (image.machine() == EM_AARCH64 || image.machine() == EM_ARM)
    listed.opcode =
        ByteCursor(instruction.bytes, std::endian::little).sized(static_cast<unsigned>(instruction.bytes.size()));
  if (const std::optional<ElfAddress>& target = instruction.target) {
    listed.target = target->value;
    const Symbol* symbol = image.symbol_at(*target);
    if (symbol != nullptr) listed.target_name = symbolizer.readable(symbol->name);
    if (symbol != nullptr && *target != symbol->start)
      listed.target_name += fmt::format("+{:#x}", *target - symbol->start);
  }
  if (resolution == nullptr) return listed;
  for (const SourceFrame& frame : resolution->frames)
    listed.lines.push_back({frame.name, frame.stored_name, frame.position.file, frame.position.line});
  return listed;
}

std::shared_ptr<CodeReader> make_code_reader(std::shared_ptr<CodeKnowledge> code, Rows<BinaryId, const Image*> images) {
  return std::make_shared<FileReader>(std::move(code), std::move(images));
}

}  // namespace perfsym::core
