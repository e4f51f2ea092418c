// Every version of CPython, and the shapes in which it is shipped.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/conda_test.h"
#include "tests/support/expectations.h"
#include "tests/support/python_truth.h"

namespace cairn::test {
namespace {

using testing::HasSubstr;

class Version : public CondaTest {
 protected:
  void SetUp() override {
    Install({SourcePath("scripts/runtimes/python-env"), GetParam()});
    python_ = home_ + "/bin/python3";
  }

  std::string python_;
};

TEST_P(Version, HasTrueStacks) {
  const Recorded recorded = ExpectTrueStacks({python_});
  EXPECT_GT(recorded.CompleteShare(), 0.97) << recorded;
  // Two calls of Python from C, each below the C function that made it.
  const Folded called = recorded.stacks.With("callbacks").With("burn");
  EXPECT_EQ(called
                .Matching(";callbacks;builtin_sorted;(.*;)?[^;]*<lambda>;"
                          "(.*;)?list_[^;]*;(.*;)?spin;burn")
                .Total(),
            called.Total())
      << called;
  EXPECT_EQ(called.Matching("_PyEval_EvalFrameDefault").Total(), 0) << called;
}

TEST_P(Version, HasNoWrongName) {
  ExpectTrueNamesAtReusedAddresses({python_});
  ExpectNoHalfBuiltStacks({python_});
  ExpectNamesAfterExit({python_});
}

std::string NameOf(const testing::TestParamInfo<std::string>& info) {
  return absl::StrReplaceAll(info.param, {{".", "_"}});
}

INSTANTIATE_TEST_SUITE_P(Python, Version,
                         testing::Values("3.8", "3.9", "3.10", "3.11", "3.12",
                                         "3.13", "3.13t", "3.14", "3.14t",
                                         "3.15"),
                         NameOf);

// One version for each place that the thread's state may be in.
class Shape : public Version {};

TEST_P(Shape, StrippedAndRenamedInAContainer) {
  // The program exists only in the container's mounts.
  const TempDir dir;
  ExpectTrueStacks({"unshare", "-pfm", "sh", "-c", R"(
      mount -t tmpfs none $0 && strip -o $0/service $1/bin/python3 &&
      export PYTHONHOME=$1 && shift && exec $0/service "$@")",
                    dir.path(), home_});
}

INSTANTIATE_TEST_SUITE_P(Python, Shape, testing::Values("3.9", "3.12", "3.15"),
                         NameOf);

class Library : public Version {};

TEST_P(Library, LoadedIntoAProcessThatWasKnownAsNative) {
  ExpectTrueStacks({"env", "PYTHONHOME=" + home_, WorkloadPath("embedder"),
                    absl::StrCat(home_, "/lib/libpython", GetParam(), ".so")});
}

INSTANTIATE_TEST_SUITE_P(Python, Library, testing::Values("3.10", "3.14"),
                         NameOf);

class Latest : public Version {};

TEST_P(Latest, WithItsJitOrItsTrampolines) {
  ExpectTrueStacks({"env", "PYTHON_JIT=1", python_});
  // The trampolines' map goes to /tmp.
  const TempDir dir;
  const Recorded recorded = ExpectTrueStacks(
      {"unshare", "-m", "sh", "-c", R"(mount --bind $0 /tmp && exec "$@")",
       dir.path(), python_, "-X", "perf"});
  EXPECT_EQ(recorded.stacks.With("burn").Matching(";py::").Total(), 0);
  EXPECT_EQ(recorded.stacks.With("burn").Count("[incomplete]"), 0) << recorded;
}

INSTANTIATE_TEST_SUITE_P(Python, Latest, testing::Values("3.14"), NameOf);

TEST(UnknownVersion, KeepsItsNativeStackAndGetsOneNote) {
  REQUIRE_ROOT();
  const TempDir dir;
  dir.Run(absl::StrCat("cp ", kSystemPython, R"( next
      at=$(objdump -DF --disassemble=Py_Version next |
           sed -n 's/.*<Py_Version.*File Offset: \(0x[0-9a-f]*\).*/\1/p' | head -n 1)
      printf '\143' | dd of=next bs=1 seek=$((at + 2)) conv=notrunc status=none)"));
  const Recorded recorded =
      Record({"--", "sh", "-c", R"("$@"; "$@")", "sh", dir / "next",
              WorkloadPath("truth.py"), "0.2", "callbacks"});
  const std::string& said = recorded.outcome.err;
  EXPECT_THAT(said, HasSubstr("is Python 3.99, and this cairn knows 3.8 to"));
  EXPECT_EQ(said.find("3.99"), said.rfind("3.99")) << said;
  EXPECT_EQ(recorded.stacks.Count("burn"), 0) << recorded;
  EXPECT_GT(recorded.stacks.Matching(";_start;.*;_PyEval_Eval").Total(),
            0.7 * recorded.stacks.Total())
      << recorded;
}

}  // namespace
}  // namespace cairn::test
