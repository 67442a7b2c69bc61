#include "elf/go_table.h"

#include <gtest/gtest.h>

namespace perfsym::core {
namespace {

/// The words of `moduledata` from `types` on, behind 37 that do not matter here.
std::size_t word_of_constants(std::initializer_list<std::uint64_t> from_types) {
  std::vector<std::uint64_t> module(37);
  module.insert(module.end(), from_types);
  module.resize(44);
  return GoTable::word_of_constants(module, true);
}

TEST(GoTable, TellsTheLayoutsOfModuleDataApart) {
  // types, etypes, rodata, gofunc, and then an address or a slice
  EXPECT_EQ(word_of_constants({0x480000, 0x4b0000, 0x480000, 0x4a0000, 0x4c0000, 1, 1}), 39);
  EXPECT_EQ(word_of_constants({0x480000, 0x4b0000, 0x4c0000, 0x4d0000, 0x4e0000, 1, 1}), 39);
  // types, typedesclen, etypes, itaboffset, itabsize, rodata, gofunc
  EXPECT_EQ(word_of_constants({0x480000, 0x9000, 0x4b0000, 0x2f000, 0x1000, 0x470000, 0x4c0000}), 42);
}

}  // namespace
}  // namespace perfsym::core
