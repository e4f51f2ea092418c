// The debuginfod client against servers that misbehave, and beside elfutils'.

#include <filesystem>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/interop/symbolize/naming.h"
#include "tests/support/expectations.h"
#include "tests/support/folded.h"
#include "tests/support/raw_bytes.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

size_t Occurrences(const std::string& text, const std::string& part) {
  return Arguments(absl::StrSplit(text, part)).size() - 1;
}

// recorded.cairn is of a stripped program, whose debug file the server has.
class DebuginfodTest : public ::testing::Test {
 protected:
  void SetUp() override {
    shop_.Run(
        "gcc -O1 -g -DSALT=1 nested.c -o full; strip -o app full; "
        "objcopy --only-keep-debug full served");
    const Profile profile =
        ProfileAt(shop_ / "app", BytesOf(shop_ / "full", "outer"));
    id_ = profile.modules[ModuleId(0)].build_id.ToString();
    entry_ = "cache/" + id_ + "/debuginfo";
    shop_.Write("recorded.cairn", RawBytes(profile));
    server_.emplace(
        Arguments{"python3", shop_ / "file_server.py", shop_ / "served"});
    ASSERT_TRUE(server_->WaitForText("is ready"));
  }

  // In `urls`, @ stands for the server.
  Outcome Run(const std::string& urls, const Arguments& command) const {
    const std::string server = server_->out();
    return Execute(
        Arguments{"env", "-C", shop_.path(), "no_proxy=*",
                  "DEBUGINFOD_CACHE_PATH=" + shop_ / "cache",
                  "DEBUGINFOD_URLS=" +
                      absl::StrReplaceAll(
                          urls, {{"@", server.substr(0, server.find(' '))}})} +
        command);
  }
  bool GetsNames(const std::string& urls, const Arguments& variables = {}) {
    const Outcome outcome =
        Run(urls, variables + Arguments{CairnPath(), "symbolize", "-o",
                                        "named.cairn", "recorded.cairn"});
    EXPECT_EQ(outcome.status, 0) << outcome;
    log_ = outcome.err;
    return Folded::Export(shop_ / "named.cairn").Count("outer;middle") > 0;
  }
  size_t Requests() const { return Occurrences(server_->out(), "/debuginfo "); }
  size_t Warnings() const { return Occurrences(log_, "going on without it"); }
  std::string CachedFiles() const {
    return shop_.Run("find cache -mindepth 2 -type f");
  }

  Workshop shop_;
  std::string id_;
  std::string entry_;
  std::optional<Subprocess> server_;
  std::string log_;
};

TEST_F(DebuginfodTest, GetsTheFileHoweverItIsServed) {
  shop_.Run("install -D served tree/buildid/" + id_ + "/debuginfo");
  for (const std::string& urls :
       Arguments{"@/good/", "@/moved", "@/gzip", "@/cut_once",
                 "file://" + shop_ / "tree", "ima:enforcing @/404  @/late",
                 "@/silent @/503 @/late"}) {
    std::filesystem::remove_all(shop_ / "cache");
    EXPECT_TRUE(GetsNames(urls)) << urls << "\n" << log_;
    EXPECT_EQ(Warnings(), 0U) << log_;
    EXPECT_TRUE(shop_.Read(entry_) == shop_.Read("served")) << urls;
  }
}

TEST_F(DebuginfodTest, TurnsToTheNextServerWhenAnAnswerBreaksOff) {
  EXPECT_TRUE(GetsNames("@/cut @/late"));
  EXPECT_EQ(Warnings(), 1U) << log_;
  EXPECT_TRUE(shop_.Read(entry_) == shop_.Read("served"));
}

TEST_F(DebuginfodTest, AFailureLeavesNothingInTheCache) {
  for (const char* url : {"@/cut", "@/to_file", "@/401", "@/silent"}) {
    EXPECT_FALSE(GetsNames(url, {"DEBUGINFOD_TIMEOUT=1"})) << url;
    EXPECT_EQ(Warnings(), 1U) << log_;
    EXPECT_EQ(CachedFiles(), "") << url;
  }
  EXPECT_FALSE(GetsNames("@/503"));
  EXPECT_EQ(CachedFiles(), "");
}

TEST_F(DebuginfodTest, RemembersAMissForAWhile) {
  EXPECT_FALSE(GetsNames("@/404"));
  EXPECT_EQ(Warnings(), 0U) << log_;
  EXPECT_FALSE(GetsNames("@/good"));
  EXPECT_NE(Run("@/good", {"debuginfod-find", "debuginfo", id_}).status, 0);
  EXPECT_EQ(Requests(), 1U);
  shop_.Run("touch -d '11 minutes ago' " + entry_);
  EXPECT_TRUE(GetsNames("@/good"));
}

TEST_F(DebuginfodTest, SharesItsCacheWithElfutils) {
  const Arguments at_home = {
      "DEBUGINFOD_CACHE_PATH=", "XDG_CACHE_HOME=", "HOME=" + shop_.path()};
  const Arguments find = {"debuginfod-find", "debuginfo", id_};
  ASSERT_EQ(Run("@/good", at_home + find).status, 0);
  EXPECT_TRUE(GetsNames("@/404", at_home));
  EXPECT_THAT(log_, Not(HasSubstr("downloaded")));

  EXPECT_TRUE(GetsNames("@/good"));
  EXPECT_EQ(Run("@/404", find).out, shop_ / entry_ + "\n");
  EXPECT_EQ(Requests(), 2U);
}

TEST_F(DebuginfodTest, ObeysTheVariablesForSizeTimeAndHeaders) {
  const std::string just_too_small =
      absl::StrCat("DEBUGINFOD_MAXSIZE=", shop_.Read("served").size() - 1);
  EXPECT_FALSE(GetsNames("@/good", {just_too_small}));
  EXPECT_FALSE(GetsNames("@/gzip", {just_too_small}));
  EXPECT_FALSE(GetsNames("@/silent", {"DEBUGINFOD_MAXTIME=1"}));
  const size_t before = Requests();
  EXPECT_FALSE(GetsNames("@/cut", {"DEBUGINFOD_RETRY_LIMIT=4"}));
  EXPECT_EQ(Requests() - before, 5U);
  EXPECT_TRUE(GetsNames("@/good", {"DEBUGINFOD_HEADERS_FILE=" +
                                   shop_.Write("headers", "X-Token: abc\n")}));
  EXPECT_THAT(server_->out(), HasSubstr("/debuginfo abc\n"));
}

TEST_F(DebuginfodTest, CleansOutOldEntriesOnceADay) {
  ASSERT_TRUE(GetsNames("@/good"));
  shop_.Run(
      "cd cache; mkdir 0a 0b; echo x | tee 0a/debuginfo 0b/notes; "
      "touch -d '8 days ago' 0a/* 0b/*");
  ASSERT_TRUE(GetsNames("@/404"));
  EXPECT_TRUE(std::filesystem::exists(shop_ / "cache/0a/debuginfo"));
  shop_.Run("touch -d '2 days ago' cache/cache_clean_interval_s");
  EXPECT_TRUE(GetsNames("@/404"));
  EXPECT_FALSE(std::filesystem::exists(shop_ / "cache/0a"));
  EXPECT_TRUE(std::filesystem::exists(shop_ / "cache/0b/notes"));
}

TEST_F(DebuginfodTest, SaysWhenTheCacheCannotBeMade) {
  EXPECT_FALSE(GetsNames("@/good", {"DEBUGINFOD_CACHE_PATH=app/cache"}));
  EXPECT_EQ(Warnings(), 1U) << log_;
  EXPECT_THAT(log_, HasSubstr("check DEBUGINFOD_CACHE_PATH"));
}

}  // namespace
}  // namespace cairn::test
