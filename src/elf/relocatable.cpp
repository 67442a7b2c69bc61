#include "elf/relocatable.h"

#include "base/byte_cursor.h"

namespace perfsym::core {
namespace {

struct RelocationKind {
  enum class Action : std::uint8_t { set, add, subtract };

  std::uint16_t machine;
  std::uint32_t type;
  unsigned bits;
  Action action = Action::set;
};

constexpr RelocationKind kRelocationKinds[] = {
    {EM_X86_64, R_X86_64_64, 64},
    {EM_X86_64, R_X86_64_32, 32},
    {EM_X86_64, R_X86_64_32S, 32},
    {EM_386, R_386_32, 32},
    {EM_AARCH64, R_AARCH64_ABS64, 64},
    {EM_AARCH64, R_AARCH64_ABS32, 32},
    {EM_ARM, R_ARM_ABS32, 32},
    {EM_PPC64, R_PPC64_ADDR64, 64},
    {EM_PPC64, R_PPC64_ADDR32, 32},
    {EM_S390, R_390_64, 64},
    {EM_S390, R_390_32, 32},
    {EM_RISCV, R_RISCV_64, 64},
    {EM_RISCV, R_RISCV_32, 32},
    {EM_RISCV, R_RISCV_ADD16, 16, RelocationKind::Action::add},
    {EM_RISCV, R_RISCV_ADD32, 32, RelocationKind::Action::add},
    {EM_RISCV, R_RISCV_ADD64, 64, RelocationKind::Action::add},
    {EM_RISCV, R_RISCV_SUB16, 16, RelocationKind::Action::subtract},
    {EM_RISCV, R_RISCV_SUB32, 32, RelocationKind::Action::subtract},
    {EM_RISCV, R_RISCV_SUB64, 64, RelocationKind::Action::subtract},
};

void store(std::span<std::byte> field, std::uint64_t value, std::endian order) {
  for (std::size_t index = 0; index < field.size(); ++index, value >>= 8U) {
    field[order == std::endian::little ? index : field.size() - 1 - index] = static_cast<std::byte>(value);
  }
}

}  // namespace

void lay_out_module(std::span<Section> sections) {
  std::uint64_t text_end = 0;
  std::uint64_t init_end = kModuleInitText.value;
  std::uint64_t other_end = kOutsideModuleText.value;
  bool is_text_predictable = true;
  for (Section& section : sections) {
    if ((section.flags & SHF_ALLOC) == 0) continue;
    // Some architectures size their veneers at load time, which moves whatever follows.
    if (section.is_code() && section.name == ".plt") is_text_predictable = false;
    std::uint64_t& code_end = section.name.starts_with(".init") ? init_end : text_end;
    std::uint64_t& end = section.is_code() && is_text_predictable ? code_end : other_end;
    section.address = {align_up(end, section.alignment)};
    end = section.address.value + section.size;
  }
}

const Section* relocations_of(const ElfFile& file, const Section& target) {
  const auto index = static_cast<std::size_t>(&target - file.sections().data());
  const auto found = std::ranges::find_if(file.sections(), [&](const Section& table) {
    return (table.type == SHT_RELA || table.type == SHT_REL) && table.info == index &&
           table.link < file.sections().size();
  });
  return found == file.sections().end() ? nullptr : &*found;
}

void relocate(const ElfFile& file, const Section& target, std::span<std::byte> content) {
  const Section* table = relocations_of(file, target);
  if (table == nullptr) return;
  const std::vector<ElfSymbol> symbols = file.symbols(file.sections()[table->link]);
  for (const Relocation& relocation : file.relocations(*table)) {
    const auto* kind = std::ranges::find_if(kRelocationKinds, [&](const RelocationKind& known) {
      return known.machine == file.machine() && known.type == relocation.type;
    });
    if (kind == std::end(kRelocationKinds) || relocation.symbol >= symbols.size()) continue;
    const unsigned size = kind->bits / 8;
    const std::uint64_t present = ByteCursor(content, file.order(), relocation.offset).sized(size);
    std::uint64_t value = symbols[relocation.symbol].value +
                          (relocation.addend ? static_cast<std::uint64_t>(*relocation.addend) : present);
    if (kind->action == RelocationKind::Action::add) value = present + value;
    if (kind->action == RelocationKind::Action::subtract) value = present - value;
    store(content.subspan(relocation.offset, size), value, file.order());
  }
}

}  // namespace perfsym::core
