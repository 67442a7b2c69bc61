#include <gtest/gtest.h>

#include "base/short_names.h"
#include "base/text.h"
#include "base/text_buffer.h"
#include "symbols/names/demangle.h"

namespace perfsym::core {
namespace {

TEST(Shortened, DropsTemplateArgumentsFromTheInsideThenScopesThenTheMiddle) {
  constexpr std::string_view kName = "std::map<int, std::vector<std::pair<int, long>>>::find";
  EXPECT_EQ(shortened(kName, 80), kName);
  EXPECT_EQ(shortened(kName, 50), "std::map<int, std::vector<std::pair<…>>>::find");
  EXPECT_EQ(shortened(kName, 20), "std::map<…>::find");
  EXPECT_EQ(shortened(kName, 14), "…map<…>::find");
  EXPECT_EQ(shortened(kName, 9), "…find");
  EXPECT_EQ(shortened("ns::operator<<<std::string>", 18), "ns::operator<<<…>");
  EXPECT_EQ(shortened("java.util.HashMap.getNode(java.lang.Object) (inlined)", 30), "…HashMap.getNode(…) (inlined)");
  EXPECT_EQ(shortened("net/http.(*conn).serve", 15), "…(*conn).serve");
  EXPECT_EQ(shortened("a_long_function.isra.0", 11), "a_lon…sra.0");
  EXPECT_EQ(shortened("JS:handle /srv/app.js:1", 13), "JS:han…p.js:1");
  EXPECT_EQ(shortened("ääääääää", 5), "ää…ää");
  EXPECT_EQ(display_width("a漢字"), 5U);
  EXPECT_EQ(shortened("漢字漢字漢字", 7), "漢…字");
}

TEST(Shortened, KeepsDifferentNamesDifferent) {
  const std::vector<std::string> names{"sort<std::vector<int>, Less>", "sort<std::vector<long>, Less>",
                                       "sort<std::vector<int>, Less>"};
  EXPECT_EQ(distinctly_shortened(names, std::vector<std::size_t>(3, 15)),
            (std::vector<std::string>{"sort<…> ‹int›", "sort<…> ‹long›", "sort<…> ‹int›"}));
}

TEST(OriginalFunction, DropsOnlyTheMarksOfClonesAndTiers) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"work.constprop.0.isra.0.cold", "work"},
      {"_Z4workv.llvm.123456", "_Z4workv"},
      {"JS:*run /a.js:1:2", "JS:run /a.js:1:2"},
      {"LazyCompile:~run /a.js:1", "JS:run /a.js:1"},
      {"void [App] A::B()[OptimizedTier1]", "void [App] A::B()"},
      {"main.init.0", "main.init.0"},
      {".cold", ".cold"},
  };
  for (const auto& [stored, original] : cases) EXPECT_EQ(original_function(stored), original);
}

TEST(Printable, SpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(printable("a\x1b[2J\nb"), R"(a\x1b[2J\x0ab)");
  EXPECT_EQ(printable("\xc2\x9b"), R"(\xc2\x9b)");
  EXPECT_EQ(printable("größe\xff"), R"(größe\xff)");
}

TEST(Printable, FindsAControlCharacterAnywhereInALongName) {
  for (std::size_t at = 0; at < 50; ++at) {
    const std::string before(at, 'a');
    const std::string after(50 - at, 'b');
    EXPECT_EQ(printable(fmt::format("{}\x7f{}", before, after)), fmt::format(R"({}\x7f{})", before, after));
  }
}

TEST(PaddedHex, IsWhatPrintfGives) {
  for (const std::uint64_t digits : {0x0123456789abcdefU, 0xfedcba9876543210U, 0x9a000000a0000009U}) {
    for (unsigned shift = 0; shift < 64; ++shift) {
      std::string text(16, '?');
      write_padded_hex(text.data(), digits >> shift);
      EXPECT_EQ(text, fmt::format("{:16x}", digits >> shift));
    }
  }
}

TEST(ReadableName, HasNoParametersHashesOrVersions) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"_ZN2ns5Thing3runEiRKd", "ns::Thing::run"},
      {"_Z3maxIiET_S0_S0_", "max<int>"},
      {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
      {"_RNvCs1234_7mycrate3foo", "mycrate::foo"},
      {"memcpy@@GLIBC_2.14", "memcpy"},
      {"_Znot", "_Znot"},
  };
  for (const auto& [stored, readable] : cases) EXPECT_EQ(readable_name(stored, NameStyle::short_form), readable);
}

}  // namespace
}  // namespace perfsym::core
