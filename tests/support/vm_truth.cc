#include "tests/support/vm_truth.h"

#include <algorithm>
#include <map>
#include <regex>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "tests/support/expectations.h"

namespace cairn::test {
namespace {

// Those of Truth's own frames that lead to burn(); empty if it is not the leaf.
std::string CallersOfBurn(const std::string& stack) {
  std::vector<std::string> frames = absl::StrSplit(stack, ';');
  if (!absl::StrContains(frames.back(), "burn (")) return "";
  frames.pop_back();
  std::erase_if(frames, [](const std::string& frame) {
    return !absl::StartsWith(frame, "Truth") &&
           !absl::StrContains(frame, "(truth.js");
  });
  return absl::StrJoin(frames, ";");
}

// As when a function is changing its tier.
bool LacksALine(const std::string& stack, const std::string& printed) {
  const std::vector<std::string> frames = absl::StrSplit(stack, ';');
  return std::ranges::any_of(frames, [&](const std::string& frame) {
    return absl::StrContains(printed, absl::StrCat(";", frame, " ("));
  });
}

}  // namespace

Vm Vm::Java(const std::string& program) { return {true, program}; }
Vm Vm::Node(const std::string& program) { return {false, program}; }

std::ostream& operator<<(std::ostream& stream, const Vm& vm) {
  return stream << vm.program;
}

Arguments Vm::Truth(const Arguments& arguments, const Arguments& flags) const {
  // Between two safepoints, a JVM does not say which inlined call an
  // instruction belongs to. So only a burn() that has its own frame has exact
  // callers.
  const Arguments start =
      is_java ? Arguments{"-Dfile.encoding=UTF-8",
                          "-Dstdout.encoding=UTF-8",
                          "-XX:CompileCommand=quiet",
                          "-XX:CompileCommand=dontinline,Truth::burn",
                          "-Djava.library.path=" + WorkloadPath(""),
                          "-cp",
                          WorkloadPath(""),
                          "Truth"}
              : Arguments{WorkloadPath("truth.js")};
  return Arguments{program} + flags + start + arguments;
}

Arguments Vm::Churn(double seconds) const {
  if (is_java) {
    return {program,
            "-Xmx16m",
            "-XX:ReservedCodeCacheSize=3m",
            "-Xbatch",
            "-cp",
            WorkloadPath(""),
            "Churn",
            absl::StrCat(seconds)};
  }
  return {program,
          "--expose-gc",
          "--max-old-space-size=24",
          "--compact-on-every-full-gc",
          "--no-concurrent-recompilation",
          WorkloadPath("churn.js"),
          absl::StrCat(seconds)};
}

void ExpectPrintedVmStacks(const std::string& profile,
                           const std::string& printed) {
  const Folded stacks =
      Folded::Export(profile, {"--frames", "language", "--lines"});
  std::map<std::string, uint64_t> seen;
  for (const auto line : absl::StrSplit(printed, '\n', absl::SkipEmpty())) {
    seen[std::string(line)] = 0;
  }
  ASSERT_FALSE(seen.empty());
  uint64_t others = 0;
  std::string other;
  for (const auto& [stack, count] : stacks.stacks()) {
    const std::string callers = CallersOfBurn(stack);
    if (seen.contains(callers)) {
      seen[callers] += count;
    } else if (!callers.empty() && !absl::StrContains(stack, ";[") &&
               !LacksALine(stack, printed)) {
      others += count;
      other = stack;
    }
  }
  // Mended stacks lack inlined calls.
  EXPECT_LE(others, LanguageStacks(InfoOf(profile), "mended"))
      << "never was: " << other << "\n"
      << printed;
  for (const auto& [stack, count] : seen) {
    EXPECT_GT(count, 0) << "missing: " << stack << "\n" << stacks;
  }
}

Recorded ExpectTrueVmStacks(const Vm& vm, const Arguments& command) {
  Recorder recorder(Arguments{"--"} + command);
  Recorded recorded = recorder.Wait();
  ExpectPrintedVmStacks(recorder.path(), recorded.outcome.out);
  EXPECT_GT(recorded.CompleteShare(), 0.95) << recorded;
  EXPECT_THAT(recorded.outcome.err, testing::Not(testing::HasSubstr("Hint:")));

  const Folded work = recorded.stacks.With(vm.Name("work"));
  const Folded burning = work.Matching("burn$");
  EXPECT_NEAR(burning.Share(vm.Name("heavy")), 3.0 / (vm.is_java ? 8 : 9), 0.16)
      << work;
  EXPECT_NEAR(burning.Share(vm.Name("light")), 1.0 / (vm.is_java ? 8 : 9), 0.08)
      << work;
  EXPECT_GT(work.Matching(vm.Name("round") + ";.*through_?[nN]ative;.*;" +
                          vm.Name("calledBack") + ";" + vm.Name("burn"))
                .Total(),
            0)
      << work;
  EXPECT_LT(work.Matching(R"(\[jit\]|\[unknown\])").Total(),
            0.05 * work.Total())
      << work.Matching(R"(\[jit\]|\[unknown\])");
  return recorded;
}

void ExpectNoWrongNameUnderChurn(const Vm& vm, double seconds) {
  Recorder recorder(Arguments{"-F", "2999", "--"} + vm.Churn(seconds));
  const Recorded recorded = recorder.Wait();
  const Folded stacks =
      Folded::Export(recorder.path(), {"--frames", "language", "--lines"});
  const std::regex kind(R"(kind(\d))");
  const std::regex number(R"((?:hape|work|inner|file)(\d{5}))");
  std::set<std::string> all_numbers;
  for (const auto& [stack, count] : stacks.stacks()) {
    std::smatch caller;
    if (!std::regex_search(stack, caller, kind)) continue;
    std::set<std::string> numbers;
    for (std::sregex_iterator at(stack.begin(), stack.end(), number), end;
         at != end; ++at) {
      numbers.insert((*at)[1]);
    }
    if (numbers.empty()) continue;
    ASSERT_EQ(numbers.size(), 1) << stack;
    ASSERT_EQ(numbers.begin()->back(), caller.str(1)[0]) << stack;
    all_numbers.insert(*numbers.begin());
  }
  EXPECT_GT(all_numbers.size(), 15) << stacks;
  EXPECT_EQ(LanguageStacks(recorded.info, "unnamed"),
            stacks.With("[unknown]").Total() -
                stacks.With("[unknown]").With("[incomplete]").Total());
}

}  // namespace cairn::test
