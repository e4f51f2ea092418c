#include "userspace/formats/html/page_lines.h"

#include <map>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "tests/support/expectations.h"
#include "tests/support/profile_sketch.h"
#include "userspace/profile/views/filter.h"

namespace cairn::test {
namespace {

// Self and total, by "function@line" and series.
using LineSums =
    std::map<std::pair<std::string, uint32_t>, std::pair<uint64_t, uint64_t>>;

PageLines LinesOf(const Profile& profile, const CallTree& tree) {
  return MakePageLines(profile, {}, tree, Measure(profile, Metric::kCpu));
}

TEST(PageLines, CountEachLineOnceInAStack) {
  const std::vector<std::string> frames = {"a@1", "a@2",     "b@1",
                                           "c",   "a@1^b@1", "b@7^a@2^c"};
  std::mt19937 random(1);
  ProfileSketch sketch;
  sketch.In("p");
  LineSums expected;
  for (int i = 0; i < 2'000; ++i) {
    std::vector<std::string> stack(1 + random() % 6);
    for (std::string& frame : stack) frame = frames[random() % frames.size()];
    const std::string text = absl::StrJoin(stack, "|");
    const uint64_t amount = 1 + random() % 9;
    const SampleKind kind = i % 3 ? SampleKind::kCpu : SampleKind::kBlocked;
    IsWait(kind) ? sketch.Wait(text, kind, amount) : sketch.Run(text, amount);

    const std::vector<std::string> places =
        absl::StrSplit(text, absl::ByAnyChar("|^"));
    for (const std::string& place : std::set(places.begin(), places.end())) {
      if (place == "c") continue;
      auto& [self, total] = expected[{place, static_cast<uint32_t>(kind)}];
      total += amount;
      if (place == places.back()) self += amount;
    }
  }

  const CallTree tree = BuildCallTree({&sketch.profile}, {});
  const PageLines found = LinesOf(sketch.profile, tree);
  LineSums sums;
  for (const PageLine& line : found.lines) {
    EXPECT_EQ(found.files[line.file], "/src/app.c");
    sums[{absl::StrCat(tree.names[line.name].text, "@", line.line),
          line.series}] = {line.self, line.total};
  }
  EXPECT_EQ(sums, expected);
  EXPECT_EQ(found.lines.size(), expected.size());
}

TEST(PageLines, TellFilesApartAndLeaveOutThoseThatWereFiltered) {
  ProfileSketch sketch;
  sketch.In("kept").Run("py:/b.py:read@12|py:/a.py:read@31", 1);
  sketch.In("other").Run("py:/secret.py:read@5", 1);
  ApplyFilter({.comms = {"kept"}}, sketch.profile);

  const CallTree tree = BuildCallTree({&sketch.profile}, {});
  const PageLines found = LinesOf(sketch.profile, tree);
  EXPECT_THAT(found.files, testing::UnorderedElementsAre("/a.py", "/b.py"));
  ASSERT_EQ(found.lines.size(), 2);
  for (const PageLine& line : found.lines) {
    EXPECT_EQ(tree.names[line.name].file, found.files[line.file]);
  }
}

}  // namespace
}  // namespace cairn::test
