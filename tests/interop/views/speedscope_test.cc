#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/interop/views/saved_profiles.h"

namespace cairn::test {
namespace {

using SpeedscopeTest = SavedProfiles;

TEST_F(SpeedscopeTest, TheRealViewerShowsEachThreadsTotals) {
  const std::string viewer = SourcePath(
      "build/js-tools/node_modules/speedscope/dist/release/index.html");
  REQUIRE(Shell("command -v chromium && command -v node").status == 0 &&
              std::filesystem::exists(viewer),
          "chromium, node and scripts/install-js-tools");
  const auto rows_shown = [&](const std::string& metric) {
    const std::string file = folder_ / (metric + ".speedscope");
    Output({"export", "--metric", metric, "-o", file, two_seconds_});
    const Outcome outcome = Execute(
        {"node", SourcePath("tests/interop/views/speedscope_tables.mjs"),
         viewer, file});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return std::vector<std::string>(absl::StrSplit(outcome.out, '\n'));
  };

  EXPECT_THAT(rows_shown("cpu"),
              testing::IsSupersetOf(
                  {"web: accept (pid 10, tid 10)", "1,000 0 serve",
                   "600 400 parse", "200 200 hash", "400 400 render",
                   "web: worker (pid 10, tid 11)", "500 500 vfs_write",
                   "backup (pid 20, tid 20)", "500 500 compress"}));
  EXPECT_THAT(
      rows_shown("wall"),
      testing::IsSupersetOf({"1.60s 0.00ns serve", "600.00ms 600.00ms poll",
                             "600.00ms 600.00ms compress"}));
}

}  // namespace
}  // namespace cairn::test
