#ifndef CAIRN_TESTS_KERNEL_TRACE_TRACED_CALLS_H_
#define CAIRN_TESTS_KERNEL_TRACE_TRACED_CALLS_H_

// Reading what `cairn trace --json` and the generated programs print.

#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "tests/support/expectations.h"
#include "tests/support/subprocess.h"

namespace cairn::test {

using Json = nlohmann::json;

inline std::vector<std::string> LinesStartingWith(const std::string& text,
                                                  absl::string_view start) {
  return absl::StrSplit(text, '\n', [&](absl::string_view line) {
    return absl::StartsWith(line, start);
  });
}

inline std::vector<Json> Calls(const Outcome& outcome) {
  EXPECT_EQ(outcome.status, 0) << outcome;
  std::vector<Json> calls;
  for (const std::string& line : LinesStartingWith(outcome.out, "{")) {
    calls.push_back(Json::parse(line));
  }
  return calls;
}

// The text of a line's arguments, since parsing would round the longest
// numbers.
inline std::string ArgumentsText(const std::string& line) {
  const size_t start = line.find("\"args\":") + 7;
  const size_t stack = line.rfind(",\"stack\":");
  return line.substr(
      start, (stack == std::string::npos ? line.size() - 1 : stack) - start);
}

struct SignatureScore {
  int functions = 0;
  int exact = 0;  // The others have nulls.
};

// Traces a generated program. Any value that is not null must be right.
inline SignatureScore TraceSignatures(const std::string& program,
                                      const Arguments& flags) {
  const Outcome outcome = Cairn(Arguments{"trace", "--json"} + flags +
                                Arguments{program + ":sig_*", "--", program});
  EXPECT_EQ(outcome.status, 0) << outcome;
  const auto passed = LinesStartingWith(outcome.err, "{\"passed_to\"");
  const auto traced = LinesStartingWith(outcome.out, "{");
  EXPECT_EQ(traced.size(), passed.size()) << program;
  SignatureScore score;
  for (size_t i = 0; i < passed.size() && i < traced.size(); ++i) {
    const std::string name = Json::parse(passed[i])["passed_to"];
    const Json call = Json::parse(traced[i]);
    SCOPED_TRACE(testing::Message() << program << ":" << name);
    EXPECT_EQ(call["function"], name);
    EXPECT_EQ(call["stack"].end()[-2], "call_" + name);
    const std::string expected = ArgumentsText(passed[i]);
    const std::string actual = ArgumentsText(traced[i]);
    ++score.functions;
    if (!absl::StrContains(actual, "null")) {
      EXPECT_EQ(actual, expected);
      ++score.exact;
      continue;
    }
    for (const Json& change : Json::diff(Json::parse(expected), call["args"])) {
      EXPECT_TRUE(change["op"] == "replace" && change["value"].is_null())
          << change << " in " << expected;
    }
  }
  return score;
}

}  // namespace cairn::test

#endif  // CAIRN_TESTS_KERNEL_TRACE_TRACED_CALLS_H_
