// What the folder keeps, across restarts and releases.

#include "tests/unit/agent/spool.h"

#include <filesystem>
#include <set>

namespace cairn::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

TEST_F(Spool, ForgetsTheProgressOfAProfileThatNoLongerFits) {
  SetAnswers({{"b", 429}});
  Open(/*profiles_that_fit=*/1);
  Add({"a", "b"});
  Serve(kNeverRetry);
  ASSERT_TRUE(Eventually([&] { return Files().contains(".cairn-push-1-0"); }));
  Add({"a"});
  pusher_.reset();
  EXPECT_THAT(Files(), ElementsAre(".cairn-push-2-0", HasSubstr("000001")));
  EXPECT_EQ(metrics_.Total(Figure::kUnpushedProfiles), 1);
  EXPECT_EQ(metrics_.Get(Figure::kWaitingProfiles), 0);
}

TEST_F(Spool, KeepsAProfileUntilEachServerHasIt) {
  is_only_spool_ = true;
  Open();
  Add({"before-otlp"});
  destinations_ = {&kToPyroscope, &kToOtlp};
  Open();
  Add({"a"});
  PushAll({200});
  Open();
  EXPECT_EQ(metrics_.Get(Figure::kStoredBytes), BytesOnDisk(1));
  EXPECT_EQ(metrics_.Get(Figure::kOtlpWaitingProfiles), 1);
  pusher_.emplace(OtlpProtocol(), PusherOptions(), *store_,
                  Connections([](auto&...) { return PushReply{200}; }),
                  metrics_, say_);
  pusher_.reset();
  EXPECT_EQ(metrics_.Get(Figure::kOtlpRequests, "accepted"), 1);
  store_.reset();
  EXPECT_FALSE(std::filesystem::exists(dir_.path()));
}

// The first release's store and pusher wrote this spool, and sent five of the
// first profile's six requests. Its stacks end in the functions "f0xxx..." to
// "f66xxx...", whose names are long enough to fill those. Two of its series are
// connections to one socket, and so are one series now.
TEST_F(Spool, GoesOnWhereTheFirstReleaseStopped) {
  // What that release had not sent after four requests, and after five.
  const std::multiset<int> last_request = {3,  8,  13, 17, 20, 23,
                                           26, 29, 32, 4,  9};
  const std::multiset<int> fifth_request = {57, 58, 59, 60, 61, 62, 63,
                                            64, 65, 66, 2,  7,  12, 16};
  PushProtocol of_any_age = PyroscopeProtocol();
  of_any_age.oldest_ns.reset();
  is_only_spool_ = true;
  for (const int requests : {4, 5}) {
    std::filesystem::create_directory(dir_.path());
    dir_.Run("tar -xf " +
             SourcePath("tests/unit/agent/golden/first_release_spool.tar.gz"));
    std::filesystem::rename(dir_ / ".cairn-push-0-5",
                            dir_ / absl::StrCat(".cairn-push-0-", requests));
    std::multiset<int> expected = last_request;
    if (requests == 4)
      expected.insert(fifth_request.begin(), fifth_request.end());
    expected.insert(0);  // The second profile.

    // Each run has every other request refused.
    std::vector<std::string> taken;
    int count = 0;
    const auto client = [&](const std::string& body, auto& /*is_cancelled*/) {
      if (++count % 2 == 0) return PushReply{429};
      taken.push_back(body);
      return PushReply{200};
    };
    for (Open(1000); metrics_.Get(Figure::kWaitingProfiles) > 0 && count < 100;
         Open(1000)) {
      pusher_.emplace(of_any_age, PusherOptions(), *store_, Connections(client),
                      metrics_, say_);
    }
    std::multiset<int> functions;
    for (const PushedSeries& series : Decode(taken)) {
      for (const String& text : series.profile.strings) {
        if (text.bytes.ends_with("xxx") && text.bytes.starts_with("f")) {
          functions.insert(std::stoi(text.bytes.substr(1)));
        }
      }
    }
    EXPECT_EQ(functions, expected);
    store_.reset();
    EXPECT_FALSE(std::filesystem::exists(dir_.path()));
  }
}

TEST_F(Spool, GoesOnMidProfileAfterAHangAndARestart) {
  Open();
  Push({200, 0});
  Add({"a", "b"});
  ASSERT_TRUE(Eventually(
      [&] { return metrics_.Get(Figure::kPushRequests, "accepted") == 1; }));
  Add({"c"});
  Open();
  Add({"d"});
  PushAll({200});
  EXPECT_THAT(sent_, ElementsAre("b", "c", "d"));
  Open();
  PushAll({200});
  EXPECT_THAT(sent_, ElementsAre());
}

TEST_F(Spool, DropsTheOldestOfItsOwnFilesOnly) {
  const std::vector<std::string> foreign = {"profile.cairn", "notes.txt",
                                            "20200101T000000Z-000001.cairn.gz"};
  for (const std::string& name : foreign)
    dir_.Write(name, std::string(9999, 'x'));
  Open(/*profiles_that_fit=*/2);
  // The clock steps back, and the order stays.
  for (const char* name : {"a", "b", "c"}) Add({name}, *name * kNanosPerSecond);
  Open(2);
  Add({"d"});
  EXPECT_EQ(metrics_.Get(Figure::kUnpushedProfiles, "spool_full"), 2);
  PushAll({200});
  EXPECT_THAT(sent_, ElementsAre("c", "d"));
  for (const std::string& name : foreign)
    EXPECT_THAT(dir_.Read(name), SizeIs(9999));
}

TEST_F(Spool, CountsOnlyTheBytesThatAreStillThere) {
  Open();
  Add({"a"});
  Add({"b"});
  std::filesystem::remove_all(dir_.path());
  Add({"c"});
  EXPECT_EQ(metrics_.Get(Figure::kStoredBytes), BytesOnDisk(1));
  Add({"d"});
  dir_.Run("rm *-000002.cairn");
  Add({"e"});
  EXPECT_EQ(metrics_.Get(Figure::kStoredBytes), 2 * BytesOnDisk(1));
  EXPECT_EQ(metrics_.Get(Figure::kWaitingProfiles), 2);
  EXPECT_EQ(metrics_.Get(Figure::kUnpushedProfiles, "unreadable"), 3);
}

TEST_F(Spool, HasItsFolderToItselfAndOutlivesItsRemoval) {
  Open();
  Add({"a"});
  std::filesystem::remove_all(dir_.path());
  Add({"b"});
  EXPECT_THAT(ProfileFolder::Open(dir_.path()).status().ToString(),
              HasSubstr("another agent"));
  PushAll({200});
  EXPECT_THAT(sent_, ElementsAre("b"));
  EXPECT_EQ(metrics_.Get(Figure::kUnpushedProfiles, "unreadable"), 1);
}

}  // namespace
}  // namespace cairn::test
