#include "unwind/frame_table.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gtest/gtest.h>

#include "code/code_knowledge.h"

namespace perfsym::core {
namespace {

/// Where libdw says that a register is saved, counted from the CFA.
std::optional<std::int64_t> slot_by_libdw(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(frame, number, room.data(), &operations, &count) != 0 || count != 2 ||
      operations[0].atom != DW_OP_call_frame_cfa || operations[1].atom != DW_OP_plus_uconst)
    return std::nullopt;
  return static_cast<std::int64_t>(operations[1].number);
}

/// Compares the frame address and the saved registers with libdw's, all through the C library's code.
TEST(FrameTable, AgreesWithLibdwOnTheCLibrary) {
  Dl_info library{};
  ASSERT_NE(dladdr(reinterpret_cast<void*>(&fopen), &library), 0);
  CodeKnowledge code;
  const Image& image = code.catalog.file({.path = library.dli_fname});
  const FrameTable table(image, image.exception_frames(), FrameTable::Format::eh_frame);

  const File file = File::open(library.dli_fname);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.descriptor(), ELF_C_READ, nullptr), elf_end);
  const std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> oracle(dwarf_getcfi_elf(elf.get()), dwarf_cfi_end);
  const Section& text = *image.binary()->section(".text");
  std::size_t compared = 0;
  for (ElfAddress at = text.address; text.holds(at); at = at + 7) {
    Dwarf_Frame* found = nullptr;
    const bool is_covered = dwarf_cfi_addrframe(oracle.get(), at.value, &found) == 0;
    const std::unique_ptr<Dwarf_Frame, void (*)(void*)> frame(found, std::free);
    const std::optional<FrameEntry> entry = table.find(at);
    ASSERT_EQ(entry.has_value(), is_covered) << std::hex << at.value;
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    if (!entry || dwarf_frame_cfa(found, &operations, &count) != 0 || count != 1 || operations->atom != DW_OP_bregx)
      continue;
    const FrameRow row = row_at(*entry, at);
    ASSERT_EQ(row.cfa_register, operations->number) << std::hex << at.value;
    ASSERT_EQ(row.cfa_offset, static_cast<std::int64_t>(operations->number2)) << std::hex << at.value;
    for (unsigned number = 0; number < kRegisterCount; ++number) {
      const RegisterRule& rule = row.registers[number];
      const bool is_saved = rule.kind == RegisterRule::Kind::at_offset && rule.number != 0;
      ASSERT_EQ(is_saved ? std::optional<std::int64_t>(rule.number) : std::nullopt,
                slot_by_libdw(found, static_cast<int>(number)))
          << std::hex << at.value;
    }
    ++compared;
  }
  EXPECT_GT(compared, 100000U);
}

}  // namespace
}  // namespace perfsym::core
