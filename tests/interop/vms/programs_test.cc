// Other people's programs under the system's JVM and Node, and the agent.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/interop/agent/receiver.h"
#include "tests/interop/agent/running_agent.h"
#include "tests/support/vm_truth.h"

namespace cairn::test {
namespace {

class VmPrograms : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }
};

TEST_F(VmPrograms, JavacHasItsPhasesInOrder) {
  const TempDir dir;
  const Recorded recorded =
      Record({"--", "javac", "-encoding", "UTF-8", "-d", dir.path(),
              SourcePath("tests/workloads/java/Truth.java"),
              SourcePath("tests/workloads/java/Churn.java")});
  EXPECT_GT(recorded.CompleteShare(), 0.93) << recorded;
  const Folded checking =
      recorded.stacks.Matching(R"(javac\.comp\.Attr\.attribClass)");
  EXPECT_GT(checking.Total(), 20) << recorded;
  EXPECT_EQ(
      checking
          .Matching(
              R"(\[(incomplete|unknown)\]|;com.sun.tools.javac.Main.main;.*JavaCompiler.compile;.*JavaCompiler.attribute;)")
          .Total(),
      checking.Total())
      << checking;
}

TEST_F(VmPrograms, TheTypeScriptCompilerHasItsPhasesInOrder) {
  const std::string home = WorkloadPath("../js-tools/node_modules/typescript");
  const Recorded recorded =
      Record({"--", "node", home + "/lib/tsc.js", "--noEmit", "--lib", "esnext",
              home + "/lib/typescript.d.ts"});
  EXPECT_GT(recorded.CompleteShare(), 0.97) << recorded;
  const Folded parsing = recorded.stacks.With("parseSourceFileWorker");
  EXPECT_GT(parsing.Total(), 20) << recorded;
  EXPECT_EQ(
      parsing
          .Matching(
              R"(\[(incomplete|unknown)\]|;executeCommandLine;.*;createProgram;.*;parseSourceFileWorker)")
          .Total(),
      parsing.Total())
      << parsing;
}

TEST_F(VmPrograms, TheAgentKeepsAndPushesTheirFrames) {
  for (const Vm& vm : {Vm::Java(), Vm::Node()}) {
    const TempDir dir;
    const Receiver receiver;
    RunningAgent(absl::StrCat(absl::StrJoin(vm.Truth({"1.5"}), " "), " >",
                              dir / "printed"),
                 {"--push", receiver.Url(), "--dir", dir / "kept", "--interval",
                  "1", "-F", "499"})
        .Wait();
    EXPECT_NEAR(receiver.Stacks().Matching("burn$").Share(vm.Name("heavy")),
                0.35, 0.12)
        << receiver.Stacks();
    ExpectPrintedVmStacks(dir / "kept", dir.Read("printed"));
  }
}

TEST_F(VmPrograms, FunctionsOfOneNameStayApartByFile) {
  const TempDir dir;
  const std::string module =
      "exports.run = function total(ms) { for (const end = Date.now() + ms; "
      "Date.now() < end;) for (let i = 0; i < 1e5; i++); };\r\n";
  dir.Write("cart.js", "// A banner\r\n\r\n" + module);
  dir.Write("bill.js", module);
  dir.Write("main.js",
            "require('./cart').run(300); require('./bill').run(300);");
  dir.Run(CairnPath() + " record -o p.cairn -- node main.js");
  const std::string report = dir.Run(CairnPath() + " report p.cairn");
  EXPECT_THAT(report, testing::ContainsRegex("cart.js +total\n"));
  EXPECT_THAT(report, testing::ContainsRegex("bill.js +total\n"));
  EXPECT_GT(
      Folded::Export(dir / "p.cairn", {"--lines"}).Count("total (cart.js:3)"),
      50);
}

}  // namespace
}  // namespace cairn::test
