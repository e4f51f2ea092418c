#include "tests/support/python_truth.h"

#include <map>
#include <regex>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/expectations.h"

namespace cairn::test {

void ExpectPrintedStacks(const Folded& stacks, const std::string& printed) {
  std::map<std::string, uint64_t> seen;
  for (const auto line : absl::StrSplit(printed, '\n', absl::SkipEmpty())) {
    seen[std::string(line)] = 0;
  }
  ASSERT_FALSE(seen.empty());
  for (const auto& [stack, count] : stacks.stacks()) {
    const size_t leaf = stack.rfind(";burn (truth.py");
    if (leaf == stack.npos) continue;
    const size_t root = stack.find(';') + 1;
    const auto known = seen.find(stack.substr(root, leaf - root));
    ASSERT_NE(known, seen.end()) << "never was: " << stack << "\n" << printed;
    known->second += count;
  }
  for (const auto& [stack, count] : seen) {
    EXPECT_GT(count, 0) << "missing: " << stack << "\n" << stacks;
  }
}

Recorded ExpectTrueStacks(const Arguments& python, const Arguments& flags) {
  Recorder recorder(flags + Arguments{"--"} + python +
                    Arguments{WorkloadPath("truth.py"), "0.03"});
  Recorded recorded = recorder.Wait();
  ExpectPrintedStacks(StacksWithLines(recorder.path()), recorded.outcome.out);
  EXPECT_GT(LanguageStacks(recorded.info, "whole"),
            50 * (LanguageStacks(recorded.info, "broken") +
                  LanguageStacks(recorded.info, "unplaced") +
                  LanguageStacks(recorded.info, "unnamed")))
      << recorded;
  EXPECT_GT(recorded.stacks.Matching(";<module>;pack;(.*;)?deflate").Total(), 0)
      << recorded.stacks.With("pack");
  return recorded;
}

void ExpectTrueNamesAtReusedAddresses(const Arguments& python) {
  Recorder recorder(Arguments{"-F", "4999", "--"} + python +
                    Arguments{WorkloadPath("reuse.py"), "800"});
  recorder.Wait();
  const Folded stacks = StacksWithLines(recorder.path());
  const std::regex claim(R"(;is_(\w+)_(\w+)_(\d+) [^;]*;(.*);burn )");
  int checked = 0;
  for (const auto& [stack, count] : stacks.stacks()) {
    std::smatch parts;
    if (!std::regex_search(stack, parts, claim)) continue;
    ASSERT_EQ(parts[4], parts.format("$1 ($2:$3)")) << stack;
    ++checked;
  }
  EXPECT_GT(checked, 1000) << stacks;
}

void ExpectNoHalfBuiltStacks(const Arguments& python) {
  const Recorded recorded =
      Record(Arguments{"-F", "9999", "--"} + python +
             Arguments{"-S", WorkloadPath("entries.py"), "0.6"});
  const Folded called = recorded.stacks.With("callee");
  EXPECT_GT(called.Total(), 100) << recorded;
  EXPECT_EQ(called.Matching(";<module>;caller;(.*;)?callee").Total(),
            called.Total())
      << called;
  EXPECT_EQ(recorded.stacks.Count("<module>;caller"),
            recorded.stacks.Count("caller"));
  EXPECT_EQ(called.Matching("callee.*callee|caller.*caller").Total(), 0)
      << called;
  EXPECT_LT(LanguageStacks(recorded.info, "broken") +
                LanguageStacks(recorded.info, "unplaced"),
            0.01 * LanguageStacks(recorded.info, "whole"))
      << recorded;
}

void ExpectNamesAfterExit(const Arguments& python) {
  // cairn is stopped for all of the interpreter's life.
  Recorder recorder(
      Arguments{"--", "sh", "-c", kStopRecorder + "\"$@\"; kill -CONT $PPID",
                "sh"} +
      python + Arguments{WorkloadPath("truth.py"), "0.02", "callbacks"});
  const Recorded recorded = recorder.Wait();
  ExpectPrintedStacks(StacksWithLines(recorder.path()), recorded.outcome.out);
}

}  // namespace cairn::test
