#include "tests/support/folded.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"

namespace cairn::test {

Folded::Folded(const std::string& text) {
  for (const absl::string_view line :
       absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    const size_t space = line.rfind(' ');
    uint64_t count = 0;
    EXPECT_TRUE(absl::SimpleAtoi(line.substr(space + 1), &count)) << line;
    stacks_[std::string(line.substr(0, space))] += count;
  }
}

Folded Folded::Export(const std::string& profile, const Arguments& view) {
  const Outcome exported =
      Cairn(Arguments{"export", "-f", "folded", profile} + view);
  EXPECT_EQ(exported.status, 0) << exported;
  return Folded(exported.out);
}

uint64_t Folded::Total() const {
  uint64_t total = 0;
  for (const auto& [stack, count] : stacks_) total += count;
  return total;
}

Folded Folded::With(const std::string& frames) const {
  Folded found = *this;
  std::erase_if(found.stacks_, [&](const auto& entry) {
    return !absl::StrContains(";" + entry.first + ";", ";" + frames + ";");
  });
  return found;
}

Folded Folded::Matching(const std::string& regex) const {
  const testing::Matcher<std::string> matcher = testing::ContainsRegex(regex);
  Folded found = *this;
  std::erase_if(found.stacks_, [&](const auto& entry) {
    return !matcher.Matches(entry.first);
  });
  return found;
}

std::ostream& operator<<(std::ostream& stream, const Folded& folded) {
  std::multimap<uint64_t, std::string, std::greater<>> by_count;
  for (const auto& [stack, count] : folded.stacks()) {
    by_count.emplace(count, stack);
  }
  int shown = 0;
  for (const auto& [count, stack] : by_count) {
    if (++shown > 25) break;
    stream << "\n" << count << " " << stack.substr(0, 400);
  }
  return stream;
}

}  // namespace cairn::test
