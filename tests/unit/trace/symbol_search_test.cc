#include "userspace/trace/find/symbol_search.h"

#include "absl/strings/str_join.h"
#include "gmock/gmock.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;

// The symbols found, or the error.
std::string Found(absl::string_view name) {
  std::vector<Symbol> symbols;
  for (const char* symbol :
       {"parse", "parse.constprop.0", "parse.cold", "parse.part.0", "helper",
        "helper", "only.isra.0", "_ZN3geo4areaEi", "_ZN3geo4areaEd",
        "_ZN3geo5Shape4drawEPKc", "_Z3maxIiET_S0_S0_", "_ZN3geo5ShapeclEi",
        "copy", "copy_avx2", "open_file", "open_file"}) {
    symbols.push_back({symbol, ElfAddress(0x100 + 0x10 * symbols.size()), 16});
  }
  symbols[12].is_indirect = true;
  symbols[14].is_old_version = true;
  const auto entries = FindEntryPoints(symbols, name);
  if (!entries.ok()) return std::string(entries.status().message());
  return absl::StrJoin(*entries, " ", [](std::string* out, const auto& entry) {
    *out += entry.symbol + (entry.linkage == Linkage::kClone ? "(clone)" : "");
  });
}

TEST(FindEntryPoints, TakesClonesButNotFragments) {
  EXPECT_EQ(Found("parse"), "parse parse.constprop.0(clone)");
  EXPECT_EQ(Found("only"), "only.isra.0(clone)");
  EXPECT_EQ(Found("parse.part.0"), "parse.part.0(clone)");
  EXPECT_EQ(Found("open_file"), "open_file");
}

TEST(FindEntryPoints, ReadsEverySpellingOfAName) {
  for (const char* name : {"_ZN3geo5Shape4drawEPKc", "geo::Shape::draw", "draw",
                           "Shape::draw(char const *)", "::geo::Shape::draw",
                           "geo::*::d*", "0x190"}) {
    EXPECT_EQ(Found(name), "_ZN3geo5Shape4drawEPKc") << name;
  }
  EXPECT_EQ(Found("geo::area(double)"), "_ZN3geo4areaEd");
  EXPECT_EQ(Found("max"), "_Z3maxIiET_S0_S0_");
  EXPECT_EQ(Found("max<int>"), "_Z3maxIiET_S0_S0_");
  EXPECT_EQ(Found("geo::Shape::operator()"), "_ZN3geo5ShapeclEi");
}

TEST(FindEntryPoints, ListsCandidates) {
  EXPECT_EQ(Found("area"),
            "'area' is ambiguous; candidates: geo::area(int); "
            "geo::area(double)");
  EXPECT_THAT(Found("helper"), HasSubstr("0x140 (helper); 0x150 (helper)"));
  EXPECT_EQ(Found("Shape::drow"),
            "no function 'Shape::drow'; candidates: "
            "geo::Shape::draw(char const*)");
  EXPECT_THAT(Found("copy"),
              testing::AllOf(HasSubstr("IFUNC"), HasSubstr("copy_avx2")));
}

}  // namespace
}  // namespace cairn::test
