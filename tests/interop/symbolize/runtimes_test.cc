// Real recordings of JITs, Go and stripped C.

#include "absl/strings/str_cat.h"
#include "tests/interop/symbolize/naming.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// A runtime's start costs from 50 ms to 500 ms, depending on the host. So the
// script and Hot.java work for 700 ms after it, and only that work is counted.
constexpr int kHotSamples = 700;
constexpr char kHotScript[] =
    "function churn(x) { for (let i = 0; i < 1000; i++) x = (x * 31 + i) | 0; "
    "return x; } let x = 1; const start = process.cpuUsage(); "
    "while (process.cpuUsage(start).user < 700000) "
    "  for (let i = 0; i < 1000; i++) x = churn(x);";

class RuntimesTest : public ::testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  // The command runs in a container whose /tmp goes when it ends.
  Folded Record(const std::string& command, const std::string& flags = "") {
    shop_.Write("command", command);
    shop_.Run(absl::StrCat(
        CairnPath(), " record -o out.cairn ", flags,
        " -- unshare -pfm sh -c 'mount -t tmpfs none /tmp && . ./command' "
        "2>summary"));
    return Folded::Export(shop_ / "out.cairn");
  }
  std::string summary() const { return shop_.Read("summary"); }

  Workshop shop_;
};

TEST_F(RuntimesTest, JitMapAtExitAndReusedAddresses) {
  shop_.Run("gcc -O1 jit.c -o jit");
  const Folded at_exit = Record("exec ./jit exit", "--no-symbolize");
  EXPECT_GT(at_exit.Share("only"), 0.85) << at_exit;
  const Folded dump = Record("./jit dump");
  EXPECT_NEAR(dump.Share("first"), 0.33, 0.1) << dump;
  EXPECT_NEAR(dump.Share("second"), 0.66, 0.1) << dump;
  // Its times are a day ahead of the samples'.
  const Folded shifted =
      Record("unshare --fork --time --monotonic 86400 ./jit dump");
  EXPECT_NEAR(shifted.Share("second"), 0.66, 0.1) << shifted;
  const Folded map = Record("./jit map");
  EXPECT_NEAR(map.Share("second or first"), 0.33, 0.1) << map;
  EXPECT_NEAR(map.Share("second"), 0.66, 0.1) << map;
}

TEST_F(RuntimesTest, ReusedAddressesWhenRecordingToAnotherFormat) {
  shop_.Run("gcc -O1 jit.c -o jit");
  for (const char* output : {"out.folded", "out.html"}) {
    shop_.Run(absl::StrCat(
        CairnPath(), " record -o ", output,
        " -- unshare -pfm sh -c 'mount -t tmpfs none /tmp && ./jit dump'"));
  }
  const Folded folded(shop_.Read("out.folded"));
  EXPECT_NEAR(folded.Share("first"), 0.33, 0.1) << folded;
  EXPECT_NEAR(folded.Share("second"), 0.66, 0.1) << folded;
  EXPECT_THAT(shop_.Read("out.html"), HasSubstr(R"("first",)"));
}

TEST_F(RuntimesTest, Node) {
  shop_.Write("hot.js", kHotScript);
  for (const std::string flag : {"--perf-basic-prof", "--perf-prof"}) {
    const Folded folded = Record(
        "node --no-turbo-inlining " + flag + " - <hot.js", "--no-runtimes");
    EXPECT_GT(folded.Matching("churn").Total(), kHotSamples * 0.7) << folded;
    EXPECT_EQ(folded.Matching("JS:churn").Total(),
              folded.Matching("churn").Total())
        << folded;
    EXPECT_THAT(summary(), Not(HasSubstr("--perf-basic-prof")));
  }
  EXPECT_EQ(Record("node - <hot.js", "--no-runtimes").Matching("churn").Total(),
            0);
  EXPECT_THAT(summary(), HasSubstr("--perf-basic-prof"));
}

TEST_F(RuntimesTest, Java) {
  shop_.Run("javac Hot.java; jar cfe hot.jar Hot Hot.class");
  const Folded folded = Record(
      "mount -t proc none /proc; cp hot.jar /tmp; cd /tmp; "
      "java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
      "-XX:+DumpPerfMapAtExit -XX:-Inline -jar hot.jar",
      "--no-runtimes");
  EXPECT_GT(folded.Matching("Hot.churn").Total(), kHotSamples * 0.7) << folded;
}

TEST_F(RuntimesTest, StrippedGo) {
  shop_.Run(absl::StrCat(kGoBuild, " -ldflags='-s -w' spin.go"));
  const Folded folded = Record("./spin 500ms");
  EXPECT_GT(folded.Share("runtime.main;main.main;main.spin"), 0.8) << folded;
  EXPECT_GT(folded.Share("main.spin;main.twice;main.mix"), 0.2) << folded;

  const Recorded by_frame_pointer =
      test::Record({"--unwind", "fp", "--", shop_ / "spin", "500ms"});
  EXPECT_GT(by_frame_pointer.CompleteShare(), 0.8) << by_frame_pointer;
  // Debian 12's Go writes no GNU build ID.
  EXPECT_THAT(
      by_frame_pointer.BuildIdsOf(shop_ / "spin"),
      testing::ElementsAre(shop_.Run("printf %s $(go tool buildid spin)")));

  const Outcome traced = Cairn({"trace", "-n", "1", shop_ / "spin:main.spin",
                                "--", shop_ / "spin", "10ms"});
  EXPECT_THAT(traced.out,
              testing::ContainsRegex("main.spin\\(.*\n +main.main\n"))
      << traced;
}

TEST_F(RuntimesTest, DebugFileInsideTheContainerOrSuppliedLater) {
  shop_.Run(
      "gcc -O2 -g -DSALT=1 -Wl,--build-id=0xabcdef12 nested.c -o app; "
      "mkdir -p debug/.build-id/ab; "
      "objcopy --only-keep-debug app debug/.build-id/ab/cdef12.debug; "
      "strip app");
  const std::string chain = "main;outer;middle;inner";
  const Folded inside = Record(
      "cp -r debug /tmp; mount --bind /tmp/debug /usr/lib/debug; ./app 0.4");
  EXPECT_GT(inside.Share(chain), 0.8) << inside;

  const Folded linked = Record(
      "cp debug/.build-id/ab/* /tmp; "
      "objcopy --add-gnu-debuglink=/tmp/cdef12.debug app /tmp/app; /tmp/app "
      "0.4");
  EXPECT_GT(linked.Share(chain), 0.8) << linked;

  const Folded unnamed = Record("./app 0.4", "--no-symbolize");
  EXPECT_EQ(unnamed.Count("__libc_start_main"), 0);
  shop_.Run("rm app; " + CairnPath() + " export -o out.pb out.cairn");
  EXPECT_THAT(Cairn({"symbolize", "--debug-dir", shop_ / "debug", "-o",
                     "/dev/null", shop_ / "out.pb"})
                  .err,
              HasSubstr("abcdef12); the profile lacks its segments"));
  shop_.Run(CairnPath() +
            " symbolize --debug-dir debug -o out.cairn out.cairn");
  const Folded named = Folded::Export(shop_ / "out.cairn");
  EXPECT_EQ(named.Total(), unnamed.Total());
  EXPECT_GT(named.With("__libc_start_main").Share(chain), 0.8) << named;
}

}  // namespace
}  // namespace cairn::test
