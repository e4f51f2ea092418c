// Where names come from, and that they never come from the wrong file.

#include <filesystem>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/interop/symbolize/naming.h"
#include "tests/support/expectations.h"
#include "tests/support/folded.h"
#include "tests/support/raw_bytes.h"
#include "userspace/base/file.h"
#include "userspace/elf/elf_file.h"
#include "userspace/modules/vdso.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

constexpr char kFullChain[] = "outer;middle;inner";

// bin/app is stripped; keep/ has its unstripped self and its debug file.
class SourcesTest : public ::testing::Test {
 protected:
  void Build(const std::string& flags = "") {
    shop_.Run(absl::StrCat(
        "mkdir -p bin keep dir; for salt in 2 1; do gcc -O$salt -g "
        "-DSALT=$salt ",
        flags,
        " nested.c -o keep/app; objcopy --only-keep-debug keep/app "
        "keep/$salt.debug; done; mv keep/1.debug keep/app.debug; "
        "strip -o bin/app keep/app"));
    addresses_ = BytesOf(shop_ / "keep/app", "outer");
  }
  Profile Recorded() const { return ProfileAt(shop_ / "bin/app", addresses_); }
  std::string Id() const {
    return Recorded().modules[ModuleId(0)].build_id.ToString();
  }
  void PutInTree(const std::string& file, const std::string& tree) const {
    shop_.Run(absl::StrCat("install -D ", file, " ", tree, "/.build-id/",
                           Id().substr(0, 2), "/", Id().substr(2), ".debug"));
  }
  std::string SaveRecorded() const {
    return shop_.Write("recorded.cairn", RawBytes(Recorded()));
  }
  Outcome SymbolizeWithServer(const std::string& url) const {
    return Execute({"env", "DEBUGINFOD_URLS=" + url, "DEBUGINFOD_TIMEOUT=2",
                    "DEBUGINFOD_CACHE_PATH=" + (shop_ / "cache"), "no_proxy=*",
                    CairnPath(), "symbolize", "-o", shop_ / "named.cairn",
                    shop_ / "recorded.cairn"});
  }
  Folded Named() const { return Folded::Export(shop_ / "named.cairn"); }

  Workshop shop_;
  std::vector<uint64_t> addresses_;
};

TEST_F(SourcesTest, BuildIdTreesHereAndInTheContainer) {
  Build("-fuse-ld=gold");
  EXPECT_THAT(Name(Recorded()).Chains(), ElementsAre(""));
  PutInTree("keep/2.debug", "dir");
  EXPECT_THAT(Name(Recorded(), {shop_ / "dir"}).Chains(), ElementsAre(""));
  PutInTree("keep/app.debug", "dir");
  EXPECT_THAT(Name(Recorded(), {shop_ / "dir"}).Chains(), Contains(kFullChain));

  PutInTree("keep/app.debug", "root/usr/lib/debug");
  const ModuleOrigin origin{.root = Share(*OpenDirectory(shop_ / "root"))};
  EXPECT_THAT(Name(Recorded(), {}, {origin}).Chains(), Contains(kFullChain));
}

TEST_F(SourcesTest, PlainFolderByContentWhereThereIsNoBuildId) {
  Build("-Wl,--build-id=none");
  shop_.Run("mv bin/app dir/stripped; cp keep/app bin/app");
  const Profile recorded = Recorded();
  shop_.Run(
      "rm bin/app; mkfifo dir/pipe; cp nested.c keep/2.debug dir; "
      "gcc -O2 -g -DSALT=2 -Wl,--build-id=none nested.c -o dir/app");
  EXPECT_THAT(Name(recorded, {shop_ / "dir"}).Chains(), ElementsAre(""));
  shop_.Run("install -D keep/app dir/deep/renamed");
  EXPECT_THAT(Name(recorded, {shop_ / "dir"}).Chains(), Contains(kFullChain));
}

TEST_F(SourcesTest, DebugLinkMustMatch) {
  for (const char* flags : {"", "-Wl,--build-id=none"}) {
    Build(flags);
    shop_.Run(
        "objcopy --add-gnu-debuglink=keep/app.debug bin/app; "
        "install -D keep/2.debug bin/.debug/app.debug");
    const Naming wrong = Name(Recorded());
    EXPECT_THAT(wrong.Chains(), ElementsAre(""));
    EXPECT_THAT(wrong.warnings, ElementsAre(HasSubstr("another build")));
    shop_.Run("cp keep/app.debug bin/.debug");
    EXPECT_THAT(Name(Recorded()).Chains(), Contains(kFullChain));
  }
}

TEST_F(SourcesTest, ReplacedBinaryGivesNoNames) {
  Build();
  const Profile recorded = Recorded();
  shop_.Run("gcc -O2 -g -DSALT=2 nested.c -o bin/app");
  const Naming naming = Name(recorded);
  EXPECT_THAT(naming.Chains(), ElementsAre(""));
  EXPECT_THAT(naming.warnings, ElementsAre(HasSubstr("another build")));
}

TEST_F(SourcesTest, MiniDebugInfoNamesGainLinesLaterAndNeverLoseThem) {
  Build();
  shop_.Run(
      "strip -g -o mini keep/app.debug; xz mini; "
      "objcopy --add-section .gnu_debugdata=mini.xz bin/app");
  const Naming first = Name(Recorded());
  EXPECT_THAT(first.Chains(), ElementsAre("outer"));
  EXPECT_EQ(first.source(), "MiniDebugInfo");
  const Naming second = Name(first.profile, {shop_ / "keep"});
  EXPECT_THAT(second.Chains(), Contains(kFullChain));
  EXPECT_EQ(Name(second.profile).Chains(), second.Chains());
}

TEST_F(SourcesTest, DwzAlternateFile) {
  Build();
  shop_.Run(
      "dwz -m keep/shared -M /nowhere/shared keep/app.debug keep/2.debug;"
      "cp keep/app.debug dir");
  const Naming without = Name(Recorded(), {shop_ / "dir"});
  EXPECT_THAT(without.Chains(), Contains("outer"));
  EXPECT_THAT(without.warnings, ElementsAre(HasSubstr("/nowhere/shared")));
  shop_.Run("cp keep/shared dir");
  EXPECT_THAT(Name(Recorded(), {shop_ / "dir"}).Chains(), Contains(kFullChain));
}

TEST_F(SourcesTest, SplitDwarfMustMatchAndCannotBlock) {
  Build("-gsplit-dwarf");
  shop_.Run(
      "cp keep/app bin; mv keep/*.dwo dir; mkfifo keep/app-nested.dwo; "
      "gcc -O2 -g -gsplit-dwarf -DSALT=2 nested.c -o app; mv *.dwo bin");
  const Naming without = Name(Recorded());
  EXPECT_THAT(without.Chains(), ElementsAre("outer"));
  EXPECT_THAT(without.warnings, ElementsAre(HasSubstr("app-nested.dwo")));
  EXPECT_THAT(Name(Recorded(), {shop_ / "dir"}).Chains(), Contains(kFullChain));
}

TEST_F(SourcesTest, DamageCostsOneWarningAndNothingElse) {
  Build();
  const std::string good = shop_.Read("keep/app");
  const auto file = OpenElfFile(shop_ / "keep/app");
  const Profile recorded = Recorded();
  std::mt19937 random(1);
  for (const ElfSection& section : file->sections()) {
    if (section.name.find(".debug_") != 0) continue;
    for (int round = 0; round < 20; ++round) {
      std::string bytes = good;
      for (int i = 0; i < 8; ++i) {
        bytes[section.offset.value() + random() % section.size] = random();
      }
      shop_.Write("bin/app", bytes);
      const Naming naming = Name(recorded);
      EXPECT_THAT(naming.Chains(), Not(Contains(""))) << section.name;
      EXPECT_LE(naming.warnings.size(), 1);
    }
  }
  std::string bytes = good;
  bytes.replace(file->FindSection(".debug_info")->offset.value(), 16, 16, 'x');
  shop_.Write("bin/app", bytes);
  EXPECT_THAT(Name(recorded).warnings, ElementsAre(HasSubstr("damaged DWARF")));
}

TEST_F(SourcesTest, CachesStayWithinBudgetsAndOutliveTheFiles) {
  Build();
  const auto open_files = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"),
                         {});
  };
  for (const int budget : {0, 8}) {
    const auto before = open_files();
    Symbolizer symbolizer({.cache_descriptors = budget});
    std::vector<Profile> profiles;
    for (int i = 0; i < 12; ++i) {
      std::string bytes = shop_.Read("keep/app");
      bytes[bytes.find(Recorded().modules[ModuleId(0)].build_id.bytes)] = i;
      profiles.push_back(ProfileAt(shop_.Write("copy", bytes), addresses_));
      Profile named = profiles.back();
      symbolizer.Symbolize(named);
      shop_.Run("rm copy");
    }
    EXPECT_EQ(open_files() - before, budget);
    symbolizer.Symbolize(profiles[0]);
    EXPECT_THAT(Naming{profiles[0]}.Chains(), Contains(kFullChain));
  }
  Symbolizer forgetful({.cache_bytes = 0});
  Profile first = ProfileAt(shop_ / "keep/app", addresses_);
  Naming second{first};
  forgetful.Symbolize(first);
  shop_.Run("rm keep/app");
  forgetful.Symbolize(second.profile);
  EXPECT_THAT(second.Chains(), ElementsAre(""));
}

TEST_F(SourcesTest, ADebugFileThatComesLaterReplacesCachedAnswers) {
  Build();
  for (const bool is_in_tree : {true, false}) {
    shop_.Run("rm -r dir && mkdir -p dir/deep");
    Symbolizer symbolizer(
        {.debug_dirs = {shop_ / "dir"}, .search_again_ns = 0});
    Naming before{Recorded()};
    symbolizer.Symbolize(before.profile);
    EXPECT_THAT(before.Chains(), ElementsAre(""));
    // In a later tick than the folder's last change.
    shop_.Run("sleep 0.05");
    if (is_in_tree) {
      PutInTree("keep/app.debug", "dir");
    } else {
      shop_.Run("cp keep/app.debug dir/deep/any-name");
    }
    Naming after{Recorded()};
    symbolizer.Symbolize(after.profile);
    EXPECT_THAT(after.Chains(), Contains(kFullChain));
  }
}

TEST_F(SourcesTest, AnOpenDebugFileThatIsOverwrittenGivesNoMoreNames) {
  Build();
  shop_.Run("cp keep/app.debug dir");
  Symbolizer symbolizer({.debug_dirs = {shop_ / "dir"}});
  Naming first{ProfileAt(shop_ / "bin/app", {addresses_[0]})};
  symbolizer.Symbolize(first.profile);
  EXPECT_THAT(first.Chains(), ElementsAre(HasSubstr("outer")));
  shop_.Run("sleep 0.05; cat keep/2.debug >dir/app.debug");
  Naming second{ProfileAt(shop_ / "bin/app", {addresses_.back()})};
  symbolizer.Symbolize(second.profile);
  EXPECT_THAT(second.Chains(), ElementsAre(""));
}

TEST_F(SourcesTest, CommandNamesAProfileFromDebugFilesAlone) {
  Build("-no-pie");
  const std::string id = Id();
  const std::string recorded = SaveRecorded();
  shop_.Run("rm bin/app; cp keep/app.debug dir");
  const Arguments command = {"symbolize", "-o", shop_ / "named.cairn",
                             recorded};
  EXPECT_THAT(Cairn(command).err, HasSubstr("no names found for"));
  EXPECT_EQ(Cairn(command + Arguments{"--debug-dir", shop_ / "none"}).status,
            1);
  ASSERT_EQ(Cairn(command + Arguments{"--debug-dir", shop_ / "dir"}).status, 0);
  shop_.Run("rm -r dir");
  EXPECT_EQ(Named().Share("outer"), 1);
  EXPECT_GT(Named().Count(kFullChain), 0);
  const std::string named = shop_ / "named.cairn";
  EXPECT_EQ(Folded::Export(named, {"--no-inline"}).Count("inner"), 0);
  EXPECT_GT(Folded::Export(named, {"--annotate"}).Count("inner_[i]"), 0);
  EXPECT_GT(Folded::Export(named, {"--lines"}).Matching("nested.c:8").Total(),
            0);
  const std::string info = Cairn({"info", named}).out;
  EXPECT_THAT(info, HasSubstr(id));
  EXPECT_THAT(info, HasSubstr("DWARF in " + (shop_ / "dir/app.debug")));
}

TEST_F(SourcesTest, DebuginfodServesNames) {
  Build();
  SaveRecorded();
  shop_.Run(
      "rm bin/app; dwz -m keep/shared -M /nowhere keep/app.debug "
      "keep/2.debug; mv keep/app.debug keep/shared dir");
  REQUIRE(Execute({"unshare", "-rn", "true"}).status == 0, "namespaces");
  // The server listens on every interface, so it gets a network of its own.
  const std::string script = absl::StrCat(
      "ip link set lo up; debuginfod -p 8002 -d :memory: -F dir & "
      "trap \"kill $!\" EXIT; "
      "export DEBUGINFOD_URLS=http://127.0.0.1:8002 no_proxy=*; "
      "for try in $(seq 100); do "
      "  export DEBUGINFOD_CACHE_PATH=$PWD/cache$try; ",
      CairnPath(),
      " symbolize -o named.cairn recorded.cairn 2>log; "
      "  grep -q \"symbols for /nowhere\" log && break; sleep 0.2; done");
  shop_.Run("unshare -rn sh -c '" + script + "'");
  EXPECT_THAT(shop_.Read("log"), HasSubstr("downloaded symbols for"));
  EXPECT_GT(Named().Count(kFullChain), 0);
}

TEST_F(SourcesTest, DebuginfodThatIsSilentOrDownLosesNothing) {
  Build();
  SaveRecorded();
  Subprocess silent({"python3", "-uc",
                     "import socket, time\n"
                     "s = socket.create_server(('127.0.0.1', 0))\n"
                     "print('http://127.0.0.1:%d ready' % s.getsockname()[1])\n"
                     "time.sleep(100)"});
  ASSERT_TRUE(silent.WaitForText("ready"));
  const std::string url = silent.out().substr(0, silent.out().find(' '));
  for (const bool is_down : {false, true}) {
    if (is_down) {
      silent.Signal(SIGKILL);
      silent.Wait();
    }
    const Outcome outcome = SymbolizeWithServer(url);
    EXPECT_EQ(outcome.status, 0) << outcome;
    const std::vector<std::string> parts =
        absl::StrSplit(outcome.err, "going on without it");
    EXPECT_THAT(parts, SizeIs(2)) << outcome;
    EXPECT_EQ(Named().Total(), addresses_.size());
  }
}

TEST_F(SourcesTest, VmlinuxAndKernelModuleByBuildId) {
  shop_.Write("start.s", ".text\n.globl _stext\n_stext: .fill 64\n");
  shop_.Run(
      "mkdir dir; flags='-O1 -g -DSALT=1 -Wl,--build-id start.s nested.c';"
      "gcc $flags -o dir/vmlinux; gcc $flags -r -o dir/driver.ko");
  const uint64_t text =
      std::stoull(shop_.Run("nm dir/vmlinux | grep _stext"), nullptr, 16);
  for (const auto& [file, kind, base, chain] :
       {std::tuple("dir/vmlinux", ModuleKind::kKernel, text, kFullChain),
        std::tuple("dir/driver.ko", ModuleKind::kKernelModule, uint64_t{0},
                   "outer")}) {
    Profile profile;
    const ModuleId module = profile.modules.Intern(
        {kind, OpenElfFile(shop_ / file)->Identify(), "[kernel]"});
    for (const uint64_t address : BytesOf(shop_ / file, "outer")) {
      profile.frames.Intern({module, FileOffset(address - base)});
    }
    EXPECT_THAT(Name(profile).Chains(), ElementsAre(""));
    EXPECT_THAT(Name(profile, {shop_ / "dir"}).Chains(), Contains(chain));
  }
}

TEST(SymbolsTest, NoNameIsStretchedAndAliasesArePublic) {
  const Workshop shop;
  shop.Run("gcc -shared symbols.s -o lib.so");
  const uint64_t start = BytesOf(shop / "lib.so", "__fetch").at(0);
  for (const auto& [offset, name] :
       std::map<uint64_t, std::string>{{15, "fetch"},
                                       {16, "sizeless"},
                                       {31, "sizeless"},
                                       {32, "whole"},
                                       {48, "inside"},
                                       {64, "whole"},
                                       {95, "work"},
                                       {96, ""}}) {
    EXPECT_THAT(Name(ProfileAt(shop / "lib.so", {start + offset})).Chains(),
                ElementsAre(name))
        << offset;
  }
}

TEST(SymbolsTest, PltEntriesMatchObjdump) {
  const Workshop shop;
  shop.Write("calls.c", "void one(), two(); void f() { one(); two(); one(); }");
  for (const char* flags :
       {"-fuse-ld=bfd", "-fuse-ld=bfd -fcf-protection -Wl,-z,ibtplt",
        "-fuse-ld=lld", "-fuse-ld=lld --target=aarch64-linux-gnu"}) {
    shop.Run(absl::StrCat("clang-19 -shared -fPIC -nostdlib -s calls.c ", flags,
                          " -o lib.so"));
    const std::vector<std::string> words = absl::StrSplit(
        shop.Run(
            "{ objdump -d lib.so 2>/dev/null || llvm-objdump-19 -d lib.so; }"
            " | sed -n 's/<\\([a-z]*@plt\\)>:$/\\1/p'"),
        absl::ByAnyChar(" \n"), absl::SkipEmpty());
    ASSERT_THAT(words, SizeIs(4)) << flags;
    for (const size_t i : {0, 2}) {
      const uint64_t entry = std::stoull(words[i], nullptr, 16);
      EXPECT_THAT(
          Name(ProfileAt(shop / "lib.so", {entry, entry + 15})).Chains(),
          ElementsAre(words[i + 1]))
          << flags;
    }
  }
}

TEST(SymbolsTest, VdsoIsNamedFromTheRunningKernel) {
  const Workshop shop;
  shop.Write("vdso", ReadAt(CopyOwnVdso()->get(), 0, 1 << 20));
  const std::string address = shop.Run(
      "llvm-nm-19 -D vdso | grep -E '__(vdso|kernel)_clock_gettime(@|$)'");
  Profile profile = ProfileAt(
      shop / "vdso", {std::stoull(address, nullptr, 16)}, ModuleKind::kVdso);
  shop.Run("rm vdso");
  EXPECT_THAT(Name(profile).Chains(), ElementsAre(HasSubstr("_clock_gettime")));
}

}  // namespace
}  // namespace cairn::test
