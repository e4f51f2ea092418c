// 32-bit tasks, and what is particular to this architecture's frames.

#include "registers.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"

namespace cairn::test {
namespace {

constexpr bool kIsArm64 = absl::string_view(CAIRN_ARCH_NAME) == "arm64";

// `root` is a pattern for all that comes before main.
void ExpectWholeChain(const Folded& stacks, const std::string& root) {
  const Folded third = stacks.Matching("third|leaf");
  const auto count = [&](const std::string& end) {
    // An interrupt may add kernel frames.
    return third
        .Matching(root + ";main;first;second;" + end +
                  "($|;el0|;asm_|;ret_to_user)")
        .Total();
  };
  // How the time splits between the two depends on the processor.
  EXPECT_GT(count("third"), third.Total() * 0.2) << stacks;
  EXPECT_GT(count("third;leaf"), third.Total() * 0.2) << stacks;
  EXPECT_GT(count("third(;leaf)?"), third.Total() * 0.97) << stacks;
}

Recorded RecordChain(const std::string& name, const Arguments& flags = {}) {
  return Record(flags + Arguments{"--", WorkloadPath(name), "0.3"});
}

TEST(Compat, AnI386ProgramIsWalkedAndNamedWithItsVdso) {
  REQUIRE_ROOT();
  if (kIsArm64) GTEST_SKIP() << "for x86-64";
  if (Execute({WorkloadPath("chain_i386"), "0"}).status != 0) {
    GTEST_SKIP() << "this kernel runs no i386 programs";
  }
  // It must outlive the recorder's first look, as only it has that vDSO.
  Recorder recorder({"--", WorkloadPath("chain_i386"), "1000"});
  ASSERT_TRUE(recorder.WaitForSamples(500));
  const Recorded recorded = recorder.Interrupt();
  ExpectWholeChain(recorded.stacks, "");
  EXPECT_GT(recorded.stacks.Matching(";__kernel_vsyscall;.*syscall").Total(),
            5U)
      << recorded;
}

// These share one recording, since starting one is slow under emulation.
TEST(Compat, Arm32ProgramsFromEitherCompilerOrBothAreWalked) {
  REQUIRE_ROOT();
  if (!kIsArm64) GTEST_SKIP() << "for arm64";
  if (Execute({WorkloadPath("chain_gcc"), "0"}).status != 0) {
    GTEST_SKIP() << "this CPU or kernel runs no ARM32 programs";
  }
  const Arguments builds = {"chain_gcc", "chain_clang", "chain_thumb",
                            "chain_gcc_and_arm", "chain_gcc_and_thumb"};
  Arguments command = {"--", "sh", "-c", "for p; do $p 0.3; done", "sh"};
  for (const std::string& name : builds) command.push_back(WorkloadPath(name));
  const Recorded recorded = Record(command);
  for (const std::string& name : builds) {
    SCOPED_TRACE(name);
    const Folded own = recorded.stacks.Matching("^" + name.substr(0, 15) + ";");
    ExpectWholeChain(own, "");
    // The C library is Thumb code without frames; the link register is all.
    const Folded calls = own.With("getppid");
    EXPECT_GT(calls.Count("in_system_calls;getppid"), calls.Total() * 0.9)
        << own;
  }
}

TEST(Arm64, SignedReturnAddressesAreFollowedWithOrWithoutTables) {
  REQUIRE_ROOT();
  if (!kIsArm64) GTEST_SKIP() << "for arm64";
  ExpectWholeChain(RecordChain("chain_signed").stacks, "^[^;]+;_start;.*");
  // The C library's rules count from a stack pointer that records do not give.
  ExpectWholeChain(RecordChain("chain_no_tables").stacks, "^[^;]+;_start;.*");
}

TEST(Arm64, FramePointerModeKeepsTheCallerOfALeaf) {
  REQUIRE_ROOT();
  if (!kIsArm64) GTEST_SKIP() << "for arm64";
  const Recorded recorded = RecordChain("chain_signed", {"--unwind", "fp"});
  ExpectWholeChain(recorded.stacks, "^[^;]+;_start;.*");
}

}  // namespace
}  // namespace cairn::test
