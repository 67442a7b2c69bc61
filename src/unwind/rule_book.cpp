#include "unwind/rule_book.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "elf/plt.h"
#include "unwind/arm_tables.h"
#include "unwind/hotspot_frames.h"
#include "unwind/pe_tables.h"
#include "unwind/sframe.h"

namespace perfsym::core {
namespace {

StackEnd stack_end_for(Reason reason) {
  switch (reason) {
    case Reason::no_mapping:
    case Reason::kernel_not_mapped: return StackEnd::no_mapping;
    case Reason::file_missing: return StackEnd::file_missing;
    case Reason::file_unreadable: return StackEnd::file_unreadable;
    case Reason::build_id_mismatch: return StackEnd::build_id_mismatch;
    case Reason::file_mismatch: return StackEnd::file_mismatch;
    default: return StackEnd::no_unwind_rule;
  }
}

/// The state of a function that has pushed only `pushed` bytes since it was called.
FrameRow row_at_entry(const Architecture& architecture, unsigned pushed) {
  const auto call_size = static_cast<std::int32_t>(architecture.has_link_register ? 0 : architecture.word_size);
  FrameRow row{.cfa_register = architecture.stack_pointer,
               .cfa_offset = call_size + static_cast<std::int32_t>(pushed),
               .return_address = architecture.return_address};
  if (call_size > 0) row.registers[row.return_address] = {.number = -call_size, .kind = RegisterRule::Kind::at_offset};
  return row;
}

/// Go's rules do not say where a stack ends, nor that these functions go on to another one.
std::optional<StackEnd> end_in_go_runtime(const Image& image, ElfAddress address) {
  const Symbol* symbol = image.symbol_at(address);
  if (symbol == nullptr || !symbol->name.starts_with("runtime.")) return std::nullopt;
  const std::string_view name = split(symbol->name, '.')[1];
  if (name == "goexit" || name == "mstart" || name == "rt0_go" || name == "clone") return StackEnd::complete;
  const bool switches = name == "asmcgocall" || name == "systemstack" || name == "morestack" || name == "mcall" ||
                        name == "nanotime1" || name == "walltime";
  return switches ? std::optional(StackEnd::outside_dump) : std::nullopt;
}

/// Throws CorruptInput for a row that cannot be right.
void check_row(const FrameRow& row, const Image& image) {
  const RegisterRule& saved = row.registers[row.return_address];
  if (saved.kind == RegisterRule::Kind::undefined || !row.cfa_expression.empty()) return;
  if (row.cfa_register >= kRegisterCount) throw CorruptInput("the rule has no frame address");
  const Architecture* architecture = architecture_of_elf(image.machine());
  if (architecture != nullptr && !architecture->has_link_register && row.cfa_register == architecture->stack_pointer &&
      saved.kind == RegisterRule::Kind::at_offset && std::int64_t{row.cfa_offset} + saved.number < 0)
    throw CorruptInput("the rule has the return address below the stack");
}

FrameTable debug_frame_table(const Image& image) {
  const ElfFile* file = image.binary();
  if (file == nullptr || file->section(".debug_frame") == nullptr) file = image.debug_file();
  if (file == nullptr || file->section(".debug_frame") == nullptr) file = image.mini_debug_file();
  try {
    if (file != nullptr)
      return {image,
              {.frames = file->content(".debug_frame"), .order = file->order(), .word_size = file->word_size()},
              FrameTable::Format::debug_frame};
  } catch (const CorruptInput&) {
    return {};
  }
  return {};
}

}  // namespace

bool RuleBook::is_signal_trampoline(const Location& location) {
  const auto address = location.address();
  const Architecture* architecture = address ? architecture_of_elf(location.image->machine()) : nullptr;
  return architecture != nullptr && architecture->is_signal_trampoline(location.image->code_at(*address));
}

bool RuleBook::is_fiber_exit(const Location& location) {
  constexpr std::uint64_t kLongestCall = 8;
  const auto address = location.address();
  const Architecture* architecture = address ? architecture_of_elf(location.image->machine()) : nullptr;
  if (!address || architecture == nullptr) return false;
  const Image& image = *location.image;
  // Nearly all end here, and need not wait for the symbols to be read.
  const bool follows_call =
      architecture->call_at_end(clamped(image.code_at(*address - kLongestCall), 0, kLongestCall)).has_value();
  const Symbol extent = image.is_c_library() ? extent_at(image, *address).value_or(Symbol()) : Symbol();
  if (follows_call && extent.size > 0 && extent.start != *address) return false;
  if (const Symbol* symbol = image.symbol_at(*address)) {
    if (symbol->name == "__start_context" || symbol->name == "__startcontext") return symbol->start == *address;
    if (symbol->name == "make_fcontext" || symbol->name == "makecontext") return !extent_at(image, *address - 1);
  }
  // A stripped C library has no name for that function.
  return extent.size > 0 && extent.start == *address && !follows_call;
}

std::optional<RuleBook::Found> RuleBook::find_in_tables(const Image& image, ElfAddress address) {
  const Tables& tables = *tables_.get(image.id(), [] { return std::make_unique<Tables>(); });
  const auto read_eh_frame = [&] { return FrameTable(image, image.exception_frames(), FrameTable::Format::eh_frame); };
  try {
    if (const auto entry = tables.eh_frame.get(read_eh_frame).find(address)) {
      Found found{row_at(*entry, address), ".eh_frame", {{}, entry->start, entry->size}};
      check_row(found.row, image);
      return found;
    }
  } catch (const CorruptInput&) {
    if (auto found = find_in_other_tables(tables, image, address)) return found;
    throw;
  }
  return find_in_other_tables(tables, image, address);
}

std::optional<RuleBook::Found> RuleBook::find_in_other_tables(const Tables& tables, const Image& image,
                                                              ElfAddress address) {
  const ElfFile* file = image.binary();
  if (file != nullptr && plt_section_at(*file, address) != nullptr) return std::nullopt;
  if (const auto entry = tables.debug_frame.get([&] { return debug_frame_table(image); }).find(address))
    return Found{row_at(*entry, address), ".debug_frame", {{}, entry->start, entry->size}};
  const Architecture* architecture = file == nullptr ? nullptr : architecture_of_elf(file->machine());
  if (architecture == nullptr) return std::nullopt;
  if (auto found = find_sframe_row(*file, address, *architecture)) return found;
  if (auto found = find_arm_row(*file, address)) return found;
  const auto size = image.go_table() == nullptr ? std::nullopt : image.go_table()->frame_size_at(address);
  if (!size) return std::nullopt;
  FrameRow row = row_at_entry(*architecture, static_cast<unsigned>(*size));
  // With a link register, Go saves it at the bottom of the frame.
  if (architecture->has_link_register && *size > 0)
    row.registers[row.return_address] = {.number = -*size, .kind = RegisterRule::Kind::at_offset};
  return Found{row, ".gopclntab"};
}

std::optional<RuleBook::Found> RuleBook::infer(const Image& image, ElfAddress address,
                                               const Architecture& architecture) {
  const ElfFile* file = image.binary();
  if (const Section* plt = file == nullptr ? nullptr : plt_section_at(*file, address)) {
    return Found{
        row_at_entry(architecture, architecture.plt_stack_use(file->stored_bytes(*plt), address - plt->address)),
        "a PLT entry"};
  }
  const Symbol* symbol = image.symbol_at(address);
  if (symbol != nullptr && symbol->start == address)
    return Found{row_at_entry(architecture, 0), "a function's first instruction"};
  return std::nullopt;
}

/// The dynamic loader's first instructions have no unwind information that would mark them as outermost.
bool RuleBook::is_entry_code(const Image& image, ElfAddress address) {
  constexpr std::uint64_t kLongestEntryCode = 128;
  const ElfFile* file = image.binary();
  if (file == nullptr || file->entry().value == 0 || address < file->entry() ||
      address - file->entry() >= kLongestEntryCode)
    return false;
  const Symbol* symbol = image.symbol_at(address);
  const bool is_other_function =
      symbol != nullptr && symbol->start != file->entry() && symbol->name != "_dl_start_user";
  return !is_other_function && !find_in_tables(image, file->entry());
}

UnwindRule RuleBook::derive(const Location& location, std::string* explanation) {
  const auto explained = [&](UnwindRule rule, std::string_view text) {
    if (explanation != nullptr) *explanation = text;
    return rule;
  };
  const auto address = location.address();
  if (location.is_in_kernel()) {
    const Symbol* symbol = location.symbol();
    return explained(
        {.is_interrupt_entry = symbol != nullptr && kernel_ != nullptr && kernel_->is_interrupt_entry(symbol->name)},
        "none is needed: the kernel walks its own stack");
  }
  if (!address)
    return explained(UnwindRule::stopping(stack_end_for(location.why_no_address())),
                     "none: there is no file to take one from");
  const Image& image = *location.image;
  const Architecture* architecture = architecture_of_elf(image.machine());
  if (architecture == nullptr && image.machine() != 0) {
    return explained(UnwindRule::stopping(StackEnd::unsupported_architecture),
                     describe(StackEnd::unsupported_architecture));
  }
  try {
    const auto [pe_file, pe_offset] = image.pe_file();
    if (const auto row = find_pe_row(pe_file, pe_offset.value + address->value))
      return explained(UnwindRule::from_row(*row, kX86With64Bits), "the exception table of a PE file");
    if (const auto row = image.is_of_hotspot() && architecture == &kX86With64Bits
                             ? find_hotspot_row(image.code_at({0}), address->value)
                             : std::nullopt) {
      UnwindRule rule = UnwindRule::from_row(*row, *architecture);
      if (rule.kind == UnwindRule::Kind::offsets) rule.kind = UnwindRule::Kind::hotspot;
      return explained(rule, "its first instructions: " + describe(*row, *architecture));
    }
    if (architecture != nullptr) {
      // Where the vdso has rules for its trampoline, they restore too little to go on from the interrupted code.
      const bool may_be_trampoline = architecture->signal_context_offset && image.is_vdso();
      if (may_be_trampoline &&
          (is_signal_trampoline(location) || is_signal_trampoline({&image, location.offset - 4}))) {
        return explained({.kind = UnwindRule::Kind::signal_context, .is_signal_frame = true},
                         "a signal frame: all registers are on the stack");
      }
      auto found = find_in_tables(image, *address);
      if (const auto end = found && (found->source == ".debug_frame" || found->source == ".gopclntab")
                               ? end_in_go_runtime(image, *address)
                               : std::nullopt)
        return explained(UnwindRule::stopping(*end), "none that holds: Go's runtime starts or switches stacks here");
      if (!found && image.kind() == Image::Kind::file && image.failure() != Reason::none)
        return explained(UnwindRule::stopping(stack_end_for(image.failure())), "none: only the debug file was found");
      if (!found && is_entry_code(image, *address))
        return explained(UnwindRule::stopping(StackEnd::complete), "the program's entry point, which has no caller");
      if (!found || found->row.holds_only_in_body) {
        if (auto inferred = infer(image, *address, *architecture)) found = inferred;
      }
      if (found) {
        if (explanation != nullptr)
          *explanation = fmt::format("{}: {}", found->source, describe(found->row, *architecture));
        return UnwindRule::from_row(found->row, *architecture);
      }
      if (!architecture->frame_record_offset) return explained(UnwindRule::stopping(StackEnd::no_unwind_rule), "none");
    }
  } catch (const CorruptInput& error) {
    return explained(UnwindRule::stopping(StackEnd::bad_unwind_rule), fmt::format("damaged: {}", error.what()));
  }
  return explained({.kind = UnwindRule::Kind::frame_pointer}, "none; the frame pointer is followed if it is plausible");
}

const UnwindRule& RuleBook::keep(UnwindRule rule) {
  std::array<std::uint64_t, 7> content{};
  const unsigned flags = (rule.is_signal_frame ? 1 : 0) + (rule.return_address_is_in_link_register ? 2 : 0) +
                         (rule.is_interrupt_entry ? 4 : 0);
  content[0] = std::uint64_t{static_cast<std::uint32_t>(rule.cfa_offset)} << 32U |
               static_cast<unsigned>(rule.kind) << 24U | static_cast<unsigned>(rule.end) << 16U |
               unsigned{rule.cfa_register} << 8U | flags;
  for (unsigned index = 0; index < rule.saved_count; ++index) {
    std::uint64_t& word = content.at(1 + index / 2);
    word = word << 32U | (rule.saved[index].number + 1U) << 16U | static_cast<std::uint16_t>(rule.saved[index].offset);
  }
  const std::lock_guard lock(mutex_);
  if (rule.row) return distinct_rules_.emplace_back(std::move(rule));
  const UnwindRule*& known = rules_by_content_[content];
  if (known == nullptr) known = &distinct_rules_.emplace_back(std::move(rule));
  return *known;
}

std::optional<Symbol> RuleBook::extent_at(const Image& image, ElfAddress address) try {
  const auto found = image.kind() == Image::Kind::file ? find_in_tables(image, address) : std::nullopt;
  return found && found->extent.size > 0 ? std::optional(found->extent) : std::nullopt;
} catch (const CorruptInput&) {
  return std::nullopt;
}

std::string RuleBook::explain(const Location& location) {
  std::string explanation;
  derive(location, &explanation);
  return explanation;
}

}  // namespace perfsym::core
