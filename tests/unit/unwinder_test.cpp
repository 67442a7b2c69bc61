#include "unwind/unwinder.h"

#include <dwarf.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include "code/code_knowledge.h"

namespace perfsym::core {
namespace {

using Program = std::vector<std::uint8_t>;
using Addresses = std::vector<std::uint64_t>;

constexpr std::uint64_t kCode = 0x10000;
constexpr std::uint64_t kStack = 0x7000;
/// An address within function number `index`. Each has 0x100 bytes.
constexpr std::uint64_t in_function(std::uint64_t index) { return kCode + 0x100 * index + 0x10; }

/// Code that has nothing but an .eh_frame, with one program for each function. An empty one is left out.
class ImageWithRules : public Image {
 public:
  ImageWithRules(const Architecture& architecture, const std::vector<Program>& programs, std::size_t signal_function)
      : Image(Kind::generated, "rules"), machine_(architecture.elf_machine) {
    for (std::size_t index = 0; index < programs.size(); ++index) {
      if (programs[index].empty()) continue;
      const std::size_t common = frames_.size();
      add(16, 4);
      add(0, 4);
      const auto letter = static_cast<std::uint8_t>(index == signal_function ? 'S' : 'B');
      const auto column = static_cast<std::uint8_t>(architecture.return_address);
      frames_.insert(frames_.end(), {1, 'z', letter, 0, 1, 0x78, column, 0, 0, 0, 0, 0});  // data counts in -8
      add(21 + programs[index].size(), 4);
      add(frames_.size() - common, 4);
      add(0x100 * index, 8);
      add(0x100, 8);
      add(0, 1);
      frames_.insert(frames_.end(), programs[index].begin(), programs[index].end());
    }
  }

  [[nodiscard]] std::uint16_t machine() const override { return machine_; }
  [[nodiscard]] ExceptionFrames exception_frames() const override {
    return {.frames = std::as_bytes(std::span(frames_))};
  }

 private:
  void add(std::uint64_t value, unsigned size) {
    for (; size > 0; --size, value >>= 8U) frames_.push_back(static_cast<std::uint8_t>(value));
  }

  std::uint16_t machine_;
  Program frames_;
};

class Unwinder : public testing::Test {
 protected:
  /// From function 0, with the stack pointer at the first of `words`.
  std::pair<Addresses, StackEnd> walk(const Architecture& architecture, const std::vector<Program>& programs,
                                      const Addresses& words, const std::map<unsigned, std::uint64_t>& registers = {}) {
    const Image& image = code.catalog.add(std::make_unique<ImageWithRules>(architecture, programs, signal_function));
    AddressSpace space;
    space.map({.start{kCode}, .end{kCode + 0x1000}, .image = &image, .protection = PROT_EXEC});
    UnwindRequest request{architecture, space, {in_function(0)}, {kStack, std::as_bytes(std::span(words)), true}, 8};
    request.registers.set(architecture.stack_pointer, kStack);
    for (const auto& [number, value] : registers) request.registers.set(number, value);
    SiteCache sites(code.locations, code.rules);
    stack = {};
    unwind(request, sites, stack);
    Addresses ips;
    for (const StackFrame& frame : stack.frames) ips.push_back(frame.ip.value);
    return {ips, stack.end};
  }

  static std::pair<Addresses, StackEnd> through(std::uint64_t functions, StackEnd end) {
    Addresses ips;
    for (std::uint64_t index = 0; index < functions; ++index) ips.push_back(in_function(index));
    return {ips, end};
  }

  CodeKnowledge code;
  Stack stack;
  std::size_t signal_function = SIZE_MAX;
};

constexpr std::uint8_t kSaved = DW_CFA_offset;
const Program kOutermost{DW_CFA_def_cfa, 7, 8, DW_CFA_undefined, 16};
Program frame_of(std::uint8_t size) { return {DW_CFA_def_cfa, 7, size, kSaved | 16, 1}; }

TEST_F(Unwinder, FollowsOffsetsFromTheStackPointer) {
  EXPECT_EQ(walk(kX86With64Bits, {frame_of(8), frame_of(24), kOutermost}, {in_function(1), 0, 0, in_function(2)}),
            through(3, StackEnd::complete));
  EXPECT_FALSE(stack.frames[0].is_return_address);
  EXPECT_EQ(stack.frames[1].location->offset.value, 0x10fU);
}

TEST_F(Unwinder, RestoresTheRegisterThatAnOuterFrameCountsFrom) {
  const Program saves_rbx{DW_CFA_def_cfa, 7, 16, kSaved | 16, 1, kSaved | 3, 2};
  const Program counts_from_rbx{DW_CFA_def_cfa, 3, 8, kSaved | 16, 1};
  EXPECT_EQ(walk(kX86With64Bits, {saves_rbx, counts_from_rbx, kOutermost},
                 {kStack + 32, in_function(1), 0, 0, in_function(2)}, {{3, 1}}),
            through(3, StackEnd::complete));
}

TEST_F(Unwinder, SaysWhyItStops) {
  EXPECT_EQ(walk(kX86With64Bits, {frame_of(8), frame_of(24)}, {in_function(1), 0}),
            through(2, StackEnd::dump_too_small));
  EXPECT_EQ(walk(kX86With64Bits, {frame_of(8), {}}, {in_function(1), 0}), through(2, StackEnd::no_unwind_rule));
  EXPECT_EQ(walk(kX86With64Bits, {frame_of(8), {DW_CFA_def_cfa, 7, 0, kSaved | 16, 0}}, {in_function(1), 1}),
            through(2, StackEnd::bad_unwind_rule));
  EXPECT_EQ(walk(kX86With64Bits, {frame_of(8)}, Addresses(20, in_function(0))),
            std::pair(Addresses(8, in_function(0)), StackEnd::depth_limit));
}

TEST_F(Unwinder, AnInterruptedAddressIsNoReturnAddress) {
  signal_function = 1;
  const Program from_context{DW_CFA_def_cfa_expression, 3,  DW_OP_breg7, 8,           DW_OP_deref,
                             DW_CFA_expression,         16, 2,           DW_OP_breg7, 0};
  EXPECT_EQ(walk(kX86With64Bits, {frame_of(8), from_context, frame_of(8), kOutermost},
                 {in_function(1), in_function(2), kStack + 32, 0, in_function(3)}),
            through(4, StackEnd::complete));
  EXPECT_FALSE(stack.frames[2].is_return_address);
  EXPECT_TRUE(stack.frames[3].is_return_address);
}

TEST_F(Unwinder, TakesALeafsCallerFromTheLinkRegisterAndDropsSignatures) {
  constexpr std::uint64_t kSignature = std::uint64_t{0x5a} << 48U;
  const Program leaf{DW_CFA_def_cfa, 31, 0};
  const Program with_record{DW_CFA_def_cfa, 31, 16, kSaved | 29, 2, kSaved | 30, 1};
  EXPECT_EQ(walk(kAarch64, {leaf, with_record, {DW_CFA_def_cfa, 31, 0, DW_CFA_undefined, 30}},
                 {0, in_function(2) | kSignature}, {{30, in_function(1)}}),
            through(3, StackEnd::complete));
}

}  // namespace
}  // namespace perfsym::core
