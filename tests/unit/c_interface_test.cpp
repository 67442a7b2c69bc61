#include <gtest/gtest.h>
#include <perfsym/dwfl.h>
#include <perfsym/perfsym.hpp>

#include <thread>

namespace {

using Answer = std::pair<std::string, std::uint64_t>;

class CInterface : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(perfsym_space_new(nullptr, &space), PERFSYM_OK); }
  void TearDown() override { perfsym_space_free(space); }

  void map(std::uint64_t start, std::uint64_t length, std::uint64_t offset, const std::string& name,
           const char* id = nullptr) const {
    ASSERT_EQ(perfsym_space_map(space, start, length, offset, (FIXTURES "/" + name).c_str(), id), PERFSYM_OK);
  }

  /// The function or the reason, and the ELF address.
  [[nodiscard]] Answer at(std::uint64_t address) const {
    perfsym_stack* frames = nullptr;
    EXPECT_EQ(perfsym_space_resolve(space, address, &frames), PERFSYM_OK);
    const perfsym_frame frame = *perfsym_stack_frame(frames, 0);
    perfsym_stack_free(frames);
    return {*frame.sym != '\0' ? frame.sym : frame.reason, frame.vaddr};
  }

  perfsym_space* space = nullptr;
};

TEST_F(CInterface, ALibraryMappedOverItselfKeepsEachPiecesOffset) {
  map(0x7fd0aea84000, 0x387000, 0, "large");
  map(0x7fd0aebfc000, 0x1ff000, 0x178000, "large");
  map(0x7fd0aedfb000, 0xd000, 0x177000, "large");
  map(0x7fd0aedfb000, 0xc000, 0x177000, "large");
  EXPECT_EQ(at(0x7fd0aea85010), Answer("head", 0x1010));
  EXPECT_EQ(at(0x7fd0aebf9fff), Answer("tail", 0x175fff));
  EXPECT_EQ(at(0x7fd0aedfb008), Answer("table", 0x377008));

  std::vector<std::array<std::uint64_t, 3>> pieces;
  for (const perfsym_mapping* piece = nullptr;
       perfsym_space_mapping(space, pieces.size(), &piece) == PERFSYM_OK && piece != nullptr;) {
    pieces.push_back({piece->start, piece->length, piece->offset});
  }
  const decltype(pieces) expected{{0x7fd0aea84000, 0x178000, 0},
                                  {0x7fd0aebfc000, 0x1ff000, 0x178000},
                                  {0x7fd0aedfb000, 0xc000, 0x177000},
                                  {0x7fd0aee07000, 0x1000, 0x183000},
                                  {0x7fd0aee08000, 0x3000, 0x384000}};
  EXPECT_EQ(pieces, expected);
}

TEST_F(CInterface, BothSidesOfAPartialReplacementStayLive) {
  map(0x10000000, 0x177000, 0, "large");
  map(0x10050000, 0xb000, 0x10000, "text_at_offset");
  EXPECT_EQ(at(0x1004ffff), Answer("middle", 0x4ffff));
  EXPECT_EQ(at(0x10050000), Answer("first", 0x10000));
  EXPECT_EQ(at(0x1005b000), Answer("middle", 0x5b000));
  EXPECT_EQ(at(0x10090000), Answer("tail", 0x90000));
}

TEST_F(CInterface, ASharedFilePageGoesByTheSegmentOfEachByte) {
  map(0x555555555000, 0x1000, 0, "shared_page");
  EXPECT_EQ(at(0x555555555a40), Answer("main", 0x1a40));
  EXPECT_EQ(at(0x555555555a3f), Answer("start", 0x1a3f));
  EXPECT_EQ(at(0x555555555933), Answer("constants", 0x933));
}

TEST_F(CInterface, TextAtANonZeroOffset) {
  map(0xaaaade7e0000, 0xb000, 0x10000, "text_at_offset");
  EXPECT_EQ(at(0xaaaade7e0004), Answer("first", 0x10004));
  EXPECT_EQ(at(0xaaaade7e1000), Answer("second", 0x11000));
  EXPECT_EQ(at(0xaaaade7eb000), Answer("no-mapping", 0));
}

TEST_F(CInterface, AnotherBuildOrAMissingFileGivesAReason) {
  map(0x1000, 0x1000, 0, "shared_page", "0123456789abcdef");
  map(0x2000, 0x1000, 0, "shared_page", "00c0ffee00c0ffee");
  map(0x3000, 0x1000, 0, "absent");
  EXPECT_EQ(at(0x1a40).first, "build-id-mismatch");
  EXPECT_EQ(at(0x2a40).first, "main");
  EXPECT_EQ(at(0x3a40).first, "file-missing");
}

TEST_F(CInterface, BadArgumentsGiveAStatusAndAMessage) {
  EXPECT_EQ(perfsym_space_map(space, UINT64_MAX, 2, 0, "a", nullptr), PERFSYM_ERROR_ARGUMENT);
  EXPECT_EQ(perfsym_space_map(space, 0, 1, 0, "a", "xyz"), PERFSYM_ERROR_ARGUMENT);
  EXPECT_EQ(perfsym_space_map(nullptr, 0, 1, 0, "a", nullptr), PERFSYM_ERROR_ARGUMENT);
  perfsym_recording* recording = nullptr;
  EXPECT_EQ(perfsym_recording_open(FIXTURES "/absent", nullptr, &recording), PERFSYM_ERROR_SYSTEM);
  EXPECT_STREQ(perfsym_last_error(), FIXTURES "/absent: No such file or directory");
  EXPECT_EQ(perfsym_recording_open(FIXTURES "/large", nullptr, &recording), PERFSYM_ERROR_FORMAT);
  EXPECT_EQ(recording, nullptr);
}

TEST_F(CInterface, TheBridgeIsExactOnBothSidesOfASplit) {
  map(0x10000000, 0x177000, 0, "large");
  map(0x10050000, 0xb000, 0x10000, "text_at_offset");
  map(0x555555555000, 0x1000, 0, "shared_page");
  perfsym_dwfl* bridge = nullptr;
  ASSERT_EQ(perfsym_dwfl_new(&bridge), PERFSYM_OK);
  ASSERT_EQ(perfsym_dwfl_update(bridge, space), PERFSYM_OK);
  const std::pair<std::uint64_t, const char*> cases[] = {{0x10001000, "head"},
                                                         {0x1004ffff, "middle"},
                                                         {0x10050000, "first"},
                                                         {0x10090000, "tail"},
                                                         {0x555555555a40, "main"}};
  for (const auto& [address, name] : cases) {
    Dwfl_Module* module = perfsym_dwfl_module(bridge, address);
    EXPECT_STREQ(dwfl_module_addrname(module, address), name);
    bool is_listed = false;
    for (std::uint64_t index = 0, start = 0, end = 0; perfsym_dwfl_conflict(bridge, index, &start, &end) != 0; ++index)
      is_listed |= address >= start && address < end;
    EXPECT_EQ(is_listed, dwfl_addrmodule(perfsym_dwfl_session(bridge), address) != module) << name;
  }
  Dwfl_Module* before = perfsym_dwfl_module(bridge, 0x555555555a40);
  map(0x20000000, 0x177000, 0, "large");
  ASSERT_EQ(perfsym_dwfl_update(bridge, space), PERFSYM_OK);
  EXPECT_EQ(perfsym_dwfl_module(bridge, 0x555555555a40), before);
  EXPECT_EQ(perfsym_dwfl_module(bridge, 0x30000000), nullptr);
  perfsym_dwfl_free(bridge);
}

TEST(CppInterface, ACopyChangesApartAndThreadsShareOne) {
  perfsym::AddressSpace parent;
  parent.map(0x1000, 0x1000, 0, FIXTURES "/shared_page");
  perfsym::AddressSpace child = parent;
  child.clear();
  EXPECT_EQ(child.resolve(0x1a40).front().reason, "no-mapping");
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::uint64_t address = 0x1a40; address < 0x1e70; ++address)
        ASSERT_EQ(parent.resolve(address).front().sym, "main");
    });
  }
}

TEST(CppInterface, FailuresThrow) {
  EXPECT_THROW(perfsym::Recording(FIXTURES "/absent"), perfsym::Error);
  EXPECT_THROW(perfsym::AddressSpace({.symfs = FIXTURES "/absent"}), perfsym::Error);
}

}  // namespace
