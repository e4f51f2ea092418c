// Whole stacks of programs that were not built for the purpose.

#include <malloc.h>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"
#include "userspace/base/file.h"
#include "userspace/unwind/tables/module_rules.h"

namespace cairn::test {
namespace {

TEST(RealPrograms, ACompileJobIsCompleteFromItsFirstSamples) {
  REQUIRE_ROOT();
  const Recorded recorded = Record(
      {"-F", "2999", "--no-symbolize", "--", "sh", "-c",
       absl::StrCat("for i in 1 2 3; do gcc -O2 -o /dev/null -I",
                    SourcePath(""), " ",
                    SourcePath("tests/workloads/unwind/frames.c"), "; done")});
  EXPECT_GT(recorded.stacks.Count("cc1"), 100U);
  EXPECT_GT(recorded.CompleteShare(), 0.97)
      << recorded.stacks.With("[incomplete]");
}

TEST(RealPrograms, StrippedGoHasTheCallersOfItsFramelessLeaves) {
  REQUIRE_ROOT();
  const TempDir dir;
  dir.Write("main.go", R"(package main
// static long __attribute__((noinline)) c_leaf(long n) {
//   for (long i = 0; i < n; ++i) __asm__ volatile("");
//   return n;
// }
// long c_work(long n) { return c_leaf(n) + 1; }
import "C"
//go:noinline
func leaf(n int) (x int) { for i := 0; i < n; i++ { x = x*x + i }; return }
//go:noinline
func caller() int { return leaf(100000) + int(C.c_work(300000)) }
func main() { for i := 0; i < 2000; i++ { caller() } }
)");
  const Outcome built =
      Shell(absl::StrCat("cd ", dir.path(), " && GOCACHE=", dir / "cache",
                         " go build -ldflags=-w -o mixed main.go"));
  ASSERT_EQ(built.status, 0) << built;
  const Recorded recorded = Record({"--", dir / "mixed"});
  const Folded leaf = recorded.stacks.With("main.leaf");
  EXPECT_GT(leaf.Total(), 50U) << recorded;
  EXPECT_GT(
      leaf.Share("runtime.goexit;runtime.main;main.main;main.caller;main.leaf"),
      0.97)
      << leaf;
  const Folded in_c = recorded.stacks.Matching(";c_leaf");
  EXPECT_GT(in_c.Total(), 50U) << recorded;
  EXPECT_GT(
      in_c.Matching(
              "goexit;.*;main.caller;main._Cfunc_c_work[^;]*;runtime.cgocall;"
              "runtime.asmcgocall[^;]*;(_cgo[^;]*;)?c_work;c_leaf")
          .Total(),
      in_c.Total() * 0.97)
      << in_c;
}

TEST(RealPrograms, OpenSslsAssemblyIsWalked) {
  REQUIRE_ROOT();
  for (const Arguments& cipher :
       {Arguments{"-bytes", "16384", "-evp", "aes-256-gcm"}, {"rsa2048"}}) {
    const Recorded recorded =
        Record(Arguments{"--", "openssl", "speed", "-seconds", "1"} + cipher);
    EXPECT_GT(recorded.CompleteShare(), 0.97)
        << recorded.stacks.With("[incomplete]");
  }
}

TEST(RealPrograms, JavaStacksWithoutFramePointersAreTrueOrMarked) {
  REQUIRE_ROOT();
  const TempDir dir;
  dir.Write("K.java", R"(public class K {
  static long sum;
  static long leaf(long x) { for (int i = 0; i < 300; i++) x = x * 31 + i; return x; }
  static long mid(long x) { return leaf(x) + 1; }
  static void top() { for (int i = 0; i < 1000; i++) sum += mid(sum); }
  public static void main(String[] a) { for (int i = 0; i < 5000; i++) top(); }
})");
  dir.Run("javac K.java");
  // With a /tmp of its own, for the perf map.
  const Recorded recorded =
      Record({"--", "unshare", "-m", "sh", "-c",
              absl::StrCat(
                  "cd ", dir.path(),
                  "; exec <K.class; mount -t tmpfs none /tmp && cd /tmp && "
                  "cat >K.class && "
                  "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
                  "'-XX:CompileCommand=dontinline,K::*' K")});
  const Folded leaf = recorded.stacks.Matching("K.leaf");
  EXPECT_GT(leaf.Total(), 100U) << recorded;
  // A caller that is still interpreted has no name.
  EXPECT_EQ(leaf.Matching("\\[incomplete]|(K.top|Interpreter)[^;]*;"
                          "[^;]*(K.mid|Interpreter)[^;]*;[^;]*K.leaf")
                .Total(),
            leaf.Total())
      << leaf;
}

TEST(RealPrograms, DamagedTablesCostThatModulesFramesAlone) {
  REQUIRE_ROOT();
  const TempDir dir;
  const std::string library = WorkloadPath("alpha_plugin.so");
  ASSERT_OK_AND_ASSIGN(const auto elf,
                       ElfFile::Open(Share(*OpenRegularFile(library))));
  const ElfSection& tables = *elf->FindSection(".eh_frame");
  std::string image = *ReadFile(library);
  image.replace(tables.offset.value(), tables.size, tables.size, '\x3f');
  const Recorded recorded = Record({"--", WorkloadPath("plugin_host"), "1",
                                    dir.Write("damaged.so", image), "0.2",
                                    WorkloadPath("beta_plugin.so"), "0.2"});
  EXPECT_GT(recorded.stacks.Count("[incomplete];alpha_work"), 100U) << recorded;
  EXPECT_GT(recorded.stacks.With("_start").Count("main;plugin_run;beta_work"),
            100U);
  EXPECT_GT(recorded.Stopped("unsupported_rule"), 100U);
}

TEST(RealPrograms, RulesOfAHugeLibraryTakeNoMemoryUntilAskedFor) {
  const std::string path = "/usr/lib/x86_64-linux-gnu/libLLVM.so.19.1";
  REQUIRE(access(path.c_str(), R_OK) == 0, "libLLVM");
  ASSERT_OK_AND_ASSIGN(const auto elf,
                       ElfFile::Open(Share(*OpenRegularFile(path))));
  const ElfSection& text = *elf->FindSection(".text");
  const auto allocated = [] {
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  const size_t before = allocated();
  const auto rules = ModuleRules::Open(elf->fd());
  int with_tables = 0;
  for (uint64_t part = 0; part < 1000; ++part) {
    const RuleRows rows = rules->RowsAt(text.address + text.size / 1000 * part);
    with_tables += rows[0].rule.kind == CAIRN_RULE_CFA;
  }
  EXPECT_GT(with_tables, 950);
  EXPECT_LT(allocated() - before, elf->FindSection(".eh_frame")->size / 2);
}

}  // namespace
}  // namespace cairn::test
