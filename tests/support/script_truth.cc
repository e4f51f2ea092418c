#include "tests/support/script_truth.h"

#include <cstdlib>
#include <regex>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "tests/support/expectations.h"

namespace cairn::test {
namespace {

// Before 3.4, Ruby's backtraces have no classes. And they give a built-in
// method the place of its caller.
std::string WithoutRubysHabits(const std::string& stack) {
  static const std::regex kClass(R"([A-Z][\w:]*[#.](?!rb))");
  std::vector<std::string> frames =
      absl::StrSplit(std::regex_replace(stack, kClass, ""), ';');
  std::string last_place;
  for (std::string& frame : frames) {
    const size_t at = frame.rfind(" (");
    if (at == frame.npos || !frame.ends_with(")")) continue;
    const std::string place = frame.substr(at);
    if (absl::StrContains(place, "<internal:") ||
        std::exchange(last_place, place) == place) {
      frame.resize(at);
    }
  }
  return absl::StrJoin(frames, ";");
}

void ExpectMostlyWhole(const Recorded& recorded) {
  const auto count = [&](const char* outcome) {
    return LanguageStacks(recorded.info, outcome);
  };
  EXPECT_GT(count("whole") + count("mended"),
            49 * (count("broken") + count("unplaced") + count("unnamed")))
      << recorded;
}

}  // namespace

Arguments Interpreter::Run(const std::string& script,
                           const Arguments& arguments) const {
  return command + Arguments{WorkloadPath(script + extension)} + arguments;
}

Interpreter Interpreter::With(const Arguments& other_command) const {
  return {language, extension, other_command, prefix};
}

std::ostream& operator<<(std::ostream& stream, const Interpreter& interpreter) {
  return stream << interpreter.language;
}

void ExpectPrintedStacks(const Interpreter& interpreter,
                         const std::string& profile,
                         const std::string& printed) {
  const auto plain = [&](const std::string& stack) {
    return interpreter.language == "ruby" ? WithoutRubysHabits(stack) : stack;
  };
  std::set<std::string> wanted;
  for (const auto line : absl::StrSplit(printed, '\n', absl::SkipEmpty())) {
    wanted.insert(plain(std::string(line)));
  }
  ASSERT_FALSE(wanted.empty());
  const Folded stacks = StacksWithLines(profile);
  std::set<std::string> seen;
  for (const auto& [stack, count] : stacks.stacks()) {
    const size_t leaf =
        stack.rfind(absl::StrCat(";", interpreter.prefix, "burn (truth"));
    const size_t root = stack.find(';') + 1;
    // A forked process lacks a page until cairn has brought it in.
    if (leaf == stack.npos || absl::StrContains(stack, "[unknown]")) continue;
    seen.insert(plain(stack.substr(root, leaf - root)));
  }
  EXPECT_THAT(seen, testing::ContainerEq(wanted));
}

Recorded ExpectTrueScriptStacks(const Interpreter& interpreter) {
  // Starting threads must stay a small part of it, also on an emulated machine.
  const char* seconds = getenv("CAIRN_EMULATED") != nullptr ? "0.25" : "0.04";
  Recorder recorder(Arguments{"--"} + interpreter.Run("truth", {seconds}));
  Recorded recorded = recorder.Wait();
  ExpectPrintedStacks(interpreter, recorder.path(), recorded.outcome.out);
  ExpectMostlyWhole(recorded);
  return recorded;
}

void ExpectTrueNamesUnderChurn(const Interpreter& interpreter) {
  Recorder recorder(Arguments{"-F", "4999", "--"} +
                    interpreter.Run("reuse", {"400"}));
  recorder.Wait();
  const std::regex claim(R"(is_([^_]+)_([^_]+)_(\d+) [^;]*;(.*);[\w:#]*burn )");
  const char* truth = interpreter.language == "php"    ? "{main} ($2:$3)"
                      : interpreter.language == "ruby" ? "C$1#$1 ($2:$3)"
                                                       : "C$1::$1 ($2:$3)";
  const Folded stacks = StacksWithLines(recorder.path());
  int checked = 0;
  for (const auto& [stack, count] : stacks.stacks()) {
    std::smatch parts;
    if (!std::regex_search(stack, parts, claim)) continue;
    ASSERT_EQ(parts[4], parts.format(truth)) << stack;
    ++checked;
  }
  EXPECT_GT(checked, 300) << stacks;
}

void ExpectNoHalfBuiltCalls(const Interpreter& interpreter) {
  Recorder recorder(Arguments{"-F", "9999", "--"} +
                    interpreter.Run("entries", {"600000"}));
  ExpectMostlyWhole(recorder.Wait());
  const Folded stacks =
      Folded::Export(recorder.path(), {"--frames", "language"});
  for (const std::string side : {"left", "right"}) {
    const Folded leaves = stacks.Matching(side + "_leaf");
    EXPECT_GT(leaves.Total(), 20) << stacks;
    EXPECT_EQ(leaves
                  .Matching(absl::StrCat("main[>)}];(.*;)?", interpreter.prefix,
                                         side, ";.*_leaf"))
                  .Total(),
              leaves.Total())
        << leaves;
  }
  EXPECT_EQ(stacks.Matching("left.*right|right.*left|_leaf.*_leaf").Total(), 0)
      << stacks;
}

}  // namespace cairn::test
