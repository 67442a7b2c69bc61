#include "symbols/disassembler.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/shared_library.h"
#include "base/text.h"

#if PERFSYM_WITH_DISASSEMBLY
#include <llvm-c/Disassembler.h>
#endif

namespace perfsym::core {

std::string spaced_hex(Bytes bytes) {
  const auto* start = reinterpret_cast<const std::uint8_t*>(bytes.data());
  return fmt::format("{:02x}", fmt::join(start, start + bytes.size(), " "));
}

#if PERFSYM_WITH_DISASSEMBLY

namespace {

/// Its C interface is the same in all versions, and the newest knows the most instructions.
SharedLibrary find_llvm() {
  constexpr int kOldest = 15;
  constexpr int kBeyondNewest = 60;
  if (const std::string chosen = environment("PERFSYM_LLVM"); !chosen.empty()) return {parts::kDisassembly, chosen};
  for (int version = kBeyondNewest; version >= kOldest; --version) {
    try {
      return {parts::kDisassembly, fmt::format("libLLVM-{}.so", version)};
    } catch (const MissingPart&) {
      continue;
    }
  }
  throw MissingPart(parts::kDisassembly, "no libLLVM-N.so was found, and PERFSYM_LLVM names no other");
}

struct Llvm {
  static const Llvm& get() {
    static const Llvm instance;
    return instance;
  }

  SharedLibrary library = find_llvm();
  PERFSYM_IMPORT(library, LLVMCreateDisasmCPUFeatures);
  PERFSYM_IMPORT(library, LLVMSetDisasmOptions);
  PERFSYM_IMPORT(library, LLVMDisasmInstruction);
  PERFSYM_IMPORT(library, LLVMDisasmDispose);
};

struct Target {
  std::string_view family;
  const char* triple;
  const char* features;
};

Target target_of(const Image& image, bool is_thumb) {
  switch (image.machine()) {
    case EM_X86_64: return {"X86", "x86_64", ""};
    case EM_386: return {"X86", "i386", ""};
    case EM_AARCH64: return {"AArch64", "aarch64", "+all"};
    case EM_ARM: return {"ARM", is_thumb ? "thumbv8a" : "armv8a", "+v8.6a,+fp16fml,+crypto"};
    case EM_RISCV: return {"RISCV", "riscv64", "+m,+a,+d,+c,+v,+zba,+zbb,+zbs"};
    default:
      throw Error(fmt::format("{}: code for ELF machine {} cannot be disassembled", image.name(), image.machine()));
  }
}

/// LLVM's question for a name is the only way in which its C interface tells where a branch goes.
const char* note_branch_target(void* target, std::uint64_t value, std::uint64_t* kind, std::uint64_t /*from*/,
                               const char** /*name*/) {
  if (*kind == LLVMDisassembler_ReferenceType_In_Branch)
    *static_cast<std::optional<ElfAddress>*>(target) = ElfAddress{value};
  *kind = LLVMDisassembler_ReferenceType_InOut_None;
  return nullptr;
}

std::string with_aligned_operands(std::string_view text) {
  text = trimmed(text);
  const std::size_t gap = text.find('\t');
  std::string aligned = gap == std::string_view::npos
                            ? std::string(text)
                            : fmt::format("{:7} {}", text.substr(0, gap), text.substr(gap + 1));
  std::ranges::replace_if(aligned, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  return aligned;
}

}  // namespace

void Disassembler::require() { Llvm::get(); }

void* Disassembler::context_for(const Image& image, bool is_thumb) {
  const Target target = target_of(image, is_thumb);
  if (const auto known = contexts_.find(target.triple); known != contexts_.end()) return known->second.get();
  const Llvm& llvm = Llvm::get();
  for (const char* part : {"TargetInfo", "TargetMC", "Disassembler"})
    llvm.library.function<void()>(fmt::format("LLVMInitialize{}{}", target.family, part).c_str())();
  Context context(
      llvm.LLVMCreateDisasmCPUFeatures(target.triple, "", target.features, &target_, 0, nullptr, note_branch_target),
      llvm.LLVMDisasmDispose);
  if (!context) throw Error(fmt::format("LLVM has no disassembler for {}", target.triple));
  llvm.LLVMSetDisasmOptions(context.get(), LLVMDisassembler_Option_PrintImmHex);
  return contexts_.emplace(target.triple, std::move(context)).first->second.get();
}

Instruction Disassembler::decode(const Image& image, ElfAddress address, bool is_thumb) {
  const Bytes code = clamped(image.code_at(address), 0, 16);
  if (code.empty()) return {};
  std::array<std::uint8_t, 16> copy{};
  std::memcpy(copy.data(), code.data(), code.size());
  std::array<char, 256> text{};
  const std::lock_guard lock(mutex_);
  target_.reset();
  const std::size_t size = Llvm::get().LLVMDisasmInstruction(context_for(image, is_thumb), copy.data(), code.size(),
                                                             address.value, text.data(), text.size());
  if (size > 0) return {code.first(size), with_aligned_operands(text.data()), target_};
  const std::size_t step = is_thumb || image.machine() == EM_RISCV ? 2 : 4;
  return {clamped(code, 0, image.machine() == EM_X86_64 || image.machine() == EM_386 ? 1 : step), "(bad)"};
}

#else

void Disassembler::require() { throw MissingPart(parts::kDisassembly); }
Instruction Disassembler::decode(const Image&, ElfAddress, bool) { throw MissingPart(parts::kDisassembly); }

#endif

const Instruction& Disassembler::at(const Location& location, bool is_thumb) {
  return instructions_.get(location.id, [&] {
    const auto address = location.address();
    if (!address) return Instruction();
    const Symbol* symbol = location.image->machine() == EM_ARM ? location.symbol() : nullptr;
    return decode(*location.image, *address, is_thumb || (symbol != nullptr && symbol->is_thumb));
  });
}

Bytes Disassembler::bytes_at(const Location& location) {
  const auto address = location.address();
  if (address && location.image->machine() == EM_AARCH64) return clamped(location.image->code_at(*address), 0, 4);
  return at(location).bytes;
}

}  // namespace perfsym::core
