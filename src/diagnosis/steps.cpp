#include "diagnosis/steps.h"

#include "diagnosis/cures.h"
#include "elf/relocatable.h"
#include "image/kernel/kernel_images.h"
#include "output/wording.h"
#include "streams/jsonl.h"

namespace perfsym::core {
namespace {

std::string signed_hex(std::uint64_t value) {
  return static_cast<std::int64_t>(value) < 0 ? fmt::format("-{:#x}", -value) : fmt::format("+{:#x}", value);
}

std::string symbol_at_text(CodeKnowledge& code, const Image& image, ElfAddress address) {
  const Symbol* symbol = image.symbol_at(address);
  return symbol == nullptr ? "no symbol"
                           : fmt::format("{}+{:#x}", code.symbolizer.readable(symbol->name), address - symbol->start);
}

void explain_files(CodeKnowledge& code, const Image& image, Steps& steps) {
  const auto* module = dynamic_cast<const ModuleImage*>(&image);
  std::vector<JsonObject> files;
  for (const Search* search : code.finder.searches()) {
    const bool is_kernels = module != nullptr && search->request.role == FileRole::kallsyms &&
                            search->wanted_for == module->sources().identity().name;
    const bool is_other_build =
        search->request.role == FileRole::binary && image.binary() != nullptr && search->elf.get() != image.binary();
    if ((search->wanted_for != image.name() && !is_kernels) || is_other_build) continue;
    for (const Attempt& attempt : search->attempts) {
      const bool is_used = attempt.refusal == Reason::none;
      std::string outcome = is_used ? "used" : attempt.detail;
      if (is_used && !attempt.detail.empty()) {
        outcome += ", though " + attempt.detail;
      } else if (is_used && search->found.is_proven) {
        outcome += "; it has the recorded inode";
      } else if (is_used && search->elf) {
        outcome += search->request.version == search->elf->build_id().hex() ? "; its build id is the expected one"
                                                                            : "; there is no build id to check it by";
      }
      steps.add(name_of(search->request.role), fmt::format("{}: {}", attempt.path, outcome));
      files.push_back(JsonObject()
                          .text("role", name_of(search->request.role))
                          .text("path", attempt.path)
                          .flag("used", is_used)
                          .text_or_null("refusal", name_of(attempt.refusal))
                          .text("detail", outcome));
    }
  }
  steps.json.list("files", files);
}

void explain_segment(CodeKnowledge& code, const Location& location, Steps& steps) {
  const std::vector<Segment>& segments = location.image->binary()->segments();
  const Segment* segment = segment_holding(segments, location.offset);
  if (segment == nullptr) return;
  const std::uint64_t offset = location.offset.value;
  const ElfAddress address = segment->address + (location.offset - segment->offset);
  steps.add("segment", fmt::format("{} holds it: offset {:#x}, size {:#x}, address {:#x}, {}{}{}",
                                   segment - segments.data(), segment->offset.value, segment->file_size,
                                   segment->address.value, (segment->flags & PF_R) != 0 ? 'r' : '-',
                                   (segment->flags & PF_W) != 0 ? 'w' : '-', segment->is_executable() ? 'x' : '-'));
  steps.add("ELF address", fmt::format("{:#x} - {:#x} + {:#x} = {:#x}", offset, segment->offset.value,
                                       segment->address.value, address.value));
  steps.json.number("segment", segment - segments.data());
  if (address.value == offset) return;
  const std::string naive = symbol_at_text(code, *location.image, {offset});
  steps.add("note",
            fmt::format("start - pgoff as the load address would give {:#x} ({}), which is wrong", offset, naive));
  steps.json.address("naive_vaddr", offset).text("naive_sym", naive);
}

void explain_shift(const Location& location, RuntimeAddress address, Steps& steps) {
  const auto add_shift = [&](std::uint64_t listed, const std::string& cause) {
    const std::uint64_t shift = listed - address.value;
    steps.add("shift", fmt::format("{}, as {}", signed_hex(shift), cause));
    steps.add("listed at", fmt::format("{:#x} {} = {:#x}", address.value, signed_hex(shift).insert(1, " "), listed));
    steps.json.text("shift", signed_hex(shift));
  };
  if (const auto* kernel = dynamic_cast<const KernelImage*>(location.image)) {
    const KernelIdentity& identity = kernel->sources().identity();
    const auto listed = location.address();
    if (listed && identity.reference_address == 0) add_shift(listed->value, "the recording has no reference address");
    if (listed && identity.reference_address != 0) {
      add_shift(listed->value,
                fmt::format("{} was at {:#x} and is listed at {:#x}", identity.reference_symbol,
                            identity.reference_address, identity.reference_address + (listed->value - address.value)));
    }
  } else if (const auto* module = dynamic_cast<const ModuleImage*>(location.image);
             module != nullptr && module->binary() == nullptr) {
    const Kallsyms* kallsyms = module->sources().kallsyms();
    const std::string name = module_name_of(module->name());
    if (kallsyms == nullptr || kallsyms->module(name) == nullptr || location.offset.value >= kModuleInitText.value)
      return;
    const std::uint64_t base = kallsyms->module(name)->text.start;
    add_shift(base + location.offset.value, fmt::format("the module was at {:#x} and kallsyms has it at {:#x}",
                                                        address.value - location.offset.value, base));
  }
}

void explain_frames(const Location& location, const Resolution& resolution, Steps& steps) {
  const SourceFrame& real = resolution.function();
  if (resolution.symbol != nullptr && resolution.address) {
    steps.add("symbol", fmt::format("{}+{:#x}, which starts at {:#x} and has {:#x} bytes", real.name,
                                    *resolution.address - resolution.symbol->start, resolution.symbol->start.value,
                                    resolution.symbol->size));
  } else {
    steps.add("symbol", real.name.empty()
                            ? fmt::format("none: {} ({})", describe(resolution.reason), name_of(resolution.reason))
                            : fmt::format("{}, by debug information", real.name));
  }
  std::vector<JsonObject> frames;
  for (const SourceFrame& frame : resolution.frames) {
    frames.push_back(frame_json(location, resolution, frame));
    if (frame.position.file.empty() && !frame.is_inlined) continue;
    steps.add(frame.is_inlined ? "inlined" : "line",
              fmt::format("{} at {}", frame.name, position_text(frame.position.file, frame.position.line, true)));
  }
  if (!real.name.empty() && real.position.file.empty())
    steps.add("line", "none: no debug information covers the address");
  steps.json.address("vaddr", resolution.address)
      .text_or_null("sym", real.name)
      .text_or_null("reason", name_of(resolution.reason))
      .list("frames", frames);
}

}  // namespace

void explain_lookup(CodeKnowledge& code, const Mapping& mapping, RuntimeAddress address, bool lists_files,
                    Steps& steps) {
  const Location& location = code.locations.at(mapping.image, mapping.offset_of(address));
  const Resolution& resolution = code.symbolizer.resolve(location);
  const std::string rule = code.rules.explain(location);
  const Image& image = *mapping.image;
  if (location.offset.value != address.value || image.kind() == Image::Kind::file) {
    steps.add(image.kind() == Image::Kind::file ? "file offset" : "offset",
              fmt::format("{:#x} - {:#x} + {:#x} = {:#x}", address.value, mapping.start.value, mapping.offset.value,
                          location.offset.value));
    steps.json.address("offset", location.offset.value);
  }
  if (!image.inference().empty()) {
    steps.add("inferred", std::string(problem_of(image.inference())));
    steps.json.text("inferred", image.inference());
  }
  if (lists_files) explain_files(code, image, steps);
  if (image.kind() == Image::Kind::file && image.binary() != nullptr) explain_segment(code, location, steps);
  explain_shift(location, address, steps);
  explain_frames(location, resolution, steps);
  steps.add("unwind rule", rule);
  steps.json.text("unwind_rule", rule);
}

}  // namespace perfsym::core
