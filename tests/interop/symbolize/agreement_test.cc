// Functions, lines and inline chains, beside llvm-symbolizer and Go's tools.

#include <iostream>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "tests/interop/symbolize/naming.h"
#include "tests/support/expectations.h"
#include "tests/support/subprocess.h"
#include "userspace/elf/go/go_table.h"

namespace cairn::test {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr size_t kAddresses = 10'000;

std::string HexLines(const std::vector<uint64_t>& addresses) {
  std::string lines;
  for (const uint64_t address : addresses) {
    absl::StrAppend(&lines, "0x", absl::Hex(address), "\n");
  }
  return lines;
}

void ExpectAgreement(const std::vector<std::string>& ours,
                     const std::vector<std::string>& theirs) {
  ASSERT_EQ(ours.size(), theirs.size());
  ASSERT_GT(ours.size(), 500);
  size_t differing = 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    if (ours[i] != theirs[i] && ++differing <= 3) {
      std::cout << "ours:   " << ours[i] << "\ntheirs: " << theirs[i] << "\n";
    }
  }
  std::cout << differing << " of " << ours.size() << " differ\n";
  EXPECT_LE(differing * 1000, ours.size());
}

bool IsFolded(const Profile& profile, const FrameNames& names) {
  return !names.lines.empty() &&
         absl::EndsWith(
             profile.text(profile.functions[names.lines[0].function].name),
             " [folded]");
}

// `reference` has the symbols and DWARF of `binary`.
Naming CompareWithLlvm(const std::string& binary,
                       const std::string& reference) {
  const std::vector<NmSymbol> functions = ListFunctions(reference);
  const std::vector<uint64_t> addresses =
      SpreadAddresses(functions, kAddresses);
  std::multimap<std::string, uint64_t> starts;
  for (const NmSymbol& symbol : functions)
    starts.emplace(symbol.name, symbol.start);
  const auto describe = [](absl::string_view name, absl::string_view file,
                           int line, int declared, int discriminator) {
    return absl::StrCat(name, " ", file, ":", line, " from ", declared, " #",
                        discriminator, " ");
  };

  Naming naming = Name(ProfileAt(binary, addresses));
  EXPECT_THAT(naming.warnings, IsEmpty());
  const Profile& profile = naming.profile;
  std::vector<std::string> ours;
  std::vector<std::string> theirs;
  size_t folded = 0;
  const Outcome llvm = Execute({"llvm-symbolizer-19", "--no-demangle",
                                "--output-style=JSON", "--obj", reference},
                               HexLines(addresses));
  for (const absl::string_view answer :
       absl::StrSplit(llvm.out, '\n', absl::SkipEmpty())) {
    const uint64_t address = addresses.at(ours.size());
    const FrameNames& names = profile.frames[FrameId(ours.size())].names;
    std::string& our = ours.emplace_back(HexLines({address}));
    std::string& their = theirs.emplace_back(our);
    // LLVM gives folded code the chain of any one of its functions.
    if (IsFolded(profile, names)) {
      ++folded;
      continue;
    }
    for (const SourceLine& line : names.lines) {
      const Function& function = profile.functions[line.function];
      our += describe(
          profile.text(&line == &names.lines.back() ? names.symbol
                                                    : function.linkage_name),
          profile.text(line.file), line.line, function.declaration_line,
          line.discriminator);
    }
    const nlohmann::json chain = nlohmann::json::parse(answer)["Symbol"];
    for (const nlohmann::json& frame : chain) {
      std::string name = frame["FunctionName"];
      // LLVM takes any alias of the outermost function, and we the public one.
      for (auto [alias, end] = starts.equal_range(name); alias != end;
           ++alias) {
        if (&frame == &chain.back() &&
            alias->second == address - names.offset_in_symbol) {
          name = std::string(profile.text(names.symbol));
        }
      }
      // Without a line, LLVM takes a file name from the symbol table.
      const std::string file = frame["FileName"];
      their +=
          describe(name, absl::StrContains(file, '/') ? file : "",
                   frame["Line"], frame["StartLine"], frame["Discriminator"]);
    }
  }
  EXPECT_LT(folded, ours.size() / 20);
  ExpectAgreement(ours, theirs);
  return naming;
}

std::string SystemLibrary(const Workshop& shop, const std::string& name) {
  return shop.Run("printf %s $(realpath $(gcc -print-file-name=" + name + "))");
}

TEST(AgreementTest, LibcFromItsDebugPackage) {
  const Workshop shop;
  const std::string libc = SystemLibrary(shop, "libc.so.6");
  const std::string id =
      ProfileAt(libc, {}).modules[ModuleId(0)].build_id.ToString();
  const std::string debug =
      absl::StrCat("/usr/lib/debug/.build-id/", id.substr(0, 2), "/",
                   id.substr(2), ".debug");
  REQUIRE(access(debug.c_str(), R_OK) == 0, "libc6-dbg");
  EXPECT_THAT(CompareWithLlvm(libc, debug).source(),
              HasSubstr("DWARF in " + debug));

  for (const auto& [alias, shown] : std::map<std::string, std::string>{
           {"__libc_start_main_impl", "__libc_start_main"},
           {"__GI___libc_read", "read"},
           {"__GI___libc_write", "write"},
           {"__GI___libc_free", "free"}}) {
    EXPECT_THAT(Name(ProfileAt(libc, {BytesOf(debug, alias).at(0)})).Chains(),
                Contains(ContainsRegex("^" + shown + "(;|$)")));
  }
}

// GCC's sanitizer runtime is large, optimized C++ that ships with its DWARF.
TEST(AgreementTest, LargeCxxLibrary) {
  const std::string library = SystemLibrary(Workshop(), "libasan.so");
  EXPECT_THAT(CompareWithLlvm(library, library).source(), HasSubstr("DWARF"));
}

TEST(AgreementTest, RustInBothManglings) {
  const Workshop shop;
  shop.Run(
      "/usr/bin/rustc -g -O generic.rs -o legacy; "
      "/usr/bin/rustc -g -O -C symbol-mangling-version=v0 generic.rs -o v0");
  EXPECT_THAT(CompareWithLlvm(shop / "legacy", shop / "legacy").Chains(),
              Contains("generic::digest"));
  EXPECT_THAT(
      CompareWithLlvm(shop / "v0", shop / "v0").Chains(),
      Contains(ContainsRegex(R"(^generic::digest::<\[u8; 2[a-z: ]*\]>$)")));
}

struct CxxBuild {
  const char* name;
  const char* compiler;
  const char* afterwards = "true";
};

class CxxAgreementTest : public ::testing::TestWithParam<CxxBuild> {};

TEST_P(CxxAgreementTest, MatchesLlvm) {
  const Workshop shop;
  const std::string compiler = GetParam().compiler;
  shop.Run(compiler + " -std=c++17 -O2 -ffunction-sections -c containers.cc; " +
           compiler + " -O2 -Wl,--gc-sections containers.o -o program; " +
           GetParam().afterwards);
  EXPECT_THAT(
      CompareWithLlvm(shop / "program", shop / "program").Chains(),
      Contains("shop::Checkout;shop::(anonymous namespace)::Basket::Total"));
}

INSTANTIATE_TEST_SUITE_P(
    Builds, CxxAgreementTest,
    ::testing::Values(
        CxxBuild{"Gcc4", "g++ -gdwarf-4 -gz=zlib"},
        CxxBuild{"Gcc5WithoutAranges", "g++ -gdwarf-5 -gdwarf64",
                 "objcopy -R .debug_aranges program"},
        CxxBuild{"Gcc4Split", "g++ -gdwarf-4 -gsplit-dwarf"},
        CxxBuild{"Gcc5Split", "g++ -gdwarf-5 -gsplit-dwarf"},
        CxxBuild{"Clang4", "clang++-19 -gdwarf-4 -fdebug-info-for-profiling"},
        CxxBuild{"Clang5Zstd", "clang++-19 -gdwarf-5 -fuse-ld=lld -gz=zstd"},
        CxxBuild{"Clang4Package", "clang++-19 -gdwarf-4 -gsplit-dwarf",
                 "llvm-dwp-19 -e program -o program.dwp; rm *.dwo"},
        CxxBuild{"Clang5Package", "clang++-19 -gdwarf-5 -gsplit-dwarf",
                 "llvm-dwp-19 -e program -o program.dwp; rm *.dwo"}),
    [](const auto& info) { return info.param.name; });

struct GoBuild {
  const char* name;
  const char* arguments;
};

class GoAgreementTest : public ::testing::TestWithParam<GoBuild> {
 protected:
  void SetUp() override {
    shop_.Run(absl::StrCat(kGoBuild, " -o full ", GetParam().arguments,
                           "; strip -o stripped full"));
    // Go 1.26 leaves the start of the text out of the table's header.
    std::string bytes = shop_.Read("stripped");
    const auto file = OpenElfFile(shop_ / "stripped");
    if (const ElfSection* table = file->FindSection(".gopclntab")) {
      bytes.replace(table->offset.value() + 24, 8, 8, '\0');
    }
    shop_.Write("stripped", bytes);
  }

  Workshop shop_;
};

TEST_P(GoAgreementTest, StrippedBinaryMatchesAddr2line) {
  // Go's tool knows only Go's code.
  const auto file = OpenElfFile(shop_ / "stripped");
  ASSERT_OK_AND_ASSIGN(const auto table, GoTable::Open(*file));
  ASSERT_NE(table, nullptr);
  std::vector<NmSymbol> functions = ListFunctions(shop_ / "full");
  std::erase_if(functions, [](const NmSymbol& symbol) {
    return !absl::StrContains(symbol.name, '.') ||
           absl::StrContains(symbol.name, "_cgo");
  });
  const std::vector<uint64_t> addresses =
      SpreadAddresses(functions, kAddresses);
  const Naming naming = Name(ProfileAt(shop_ / "stripped", addresses));
  EXPECT_THAT(naming.warnings, IsEmpty());
  EXPECT_THAT(naming.source(), HasSubstr("Go pclntab"));

  const Profile& profile = naming.profile;
  std::vector<std::string> ours;
  for (const Frame& frame : profile.frames) {
    const SourceLines& lines = frame.names.lines;
    ASSERT_FALSE(lines.empty());
    ours.push_back(absl::StrCat(
        profile.text(profile.functions[lines.back().function].name), " ",
        profile.text(lines[0].file), ":", lines[0].line));
  }
  shop_.Write("addresses", HexLines(addresses));
  ExpectAgreement(
      ours,
      absl::StrSplit(
          shop_.Run("go tool addr2line full <addresses | paste -d' ' - -"),
          '\n', absl::SkipEmpty()));

  const std::vector<uint64_t> spin = BytesOf(shop_ / "full", "main.spin");
  EXPECT_THAT(Name(ProfileAt(shop_ / "stripped", spin)).Chains(),
              Contains("main.spin;main.twice;main.mix"));
  const auto function = [&](const std::string& symbol) {
    const ElfAddress start(BytesOf(shop_ / "full", symbol).at(0));
    return table->FunctionAt(start).value();
  };
  EXPECT_EQ(function("main.spin").name, "main.spin");
  EXPECT_EQ(function("main.spin").start.value(), spin[0]);
  EXPECT_TRUE(function("runtime.goexit.abi0").is_top_frame);
  EXPECT_TRUE(function("runtime.systemstack.abi0").writes_stack_pointer);
  const GoFunction main = function("main.main");
  EXPECT_FALSE(main.is_top_frame || main.writes_stack_pointer);
  EXPECT_EQ(main.stack_rows.at(0).delta, 0);
  EXPECT_GT(main.stack_rows.at(1).delta, 0);
}

INSTANTIATE_TEST_SUITE_P(Builds, GoAgreementTest,
                         ::testing::Values(GoBuild{"Plain", "spin.go"},
                                           GoBuild{"Cgo", "spin.go with_c.go"}),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace cairn::test
