// From stored profiles to push requests.

#include <filesystem>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/profile_sketch.h"
#include "tests/support/raw_bytes.h"
#include "tests/support/subprocess.h"
#include "userspace/agent/labels.h"
#include "userspace/agent/push/pusher.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/pprof/message.h"
#include "userspace/formats/pprof/reader.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/profile/views/statistics.h"

namespace cairn::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::SizeIs;

struct PushedSeries {
  LabelSet labels;
  Profile profile;
};

std::vector<absl::string_view> FieldsOf(absl::string_view message,
                                        uint32_t wanted) {
  std::vector<absl::string_view> found;
  pprof::NumbersOf(message, [&](uint32_t field, absl::string_view bytes) {
    if (field == wanted) found.push_back(bytes);
  });
  return found;
}

std::vector<PushedSeries> Decode(const std::vector<PushRequest>& requests) {
  std::vector<PushedSeries> all;
  for (const PushRequest& request : requests) {
    for (const absl::string_view series : FieldsOf(request.body, 1)) {
      ByteSource gzipped =
          ByteSource::FromBytes(FieldsOf(FieldsOf(series, 2).at(0), 1).at(0));
      ByteSource pprof = Gunzip(gzipped);
      all.push_back({.profile = ReadPprof(pprof).value()});
      for (const absl::string_view pair : FieldsOf(series, 1)) {
        all.back().labels.emplace(FieldsOf(pair, 1).at(0),
                                  FieldsOf(pair, 2).at(0));
      }
    }
  }
  return all;
}

std::vector<std::string> FirstStackOf(const Profile& profile) {
  std::vector<std::string> names;
  for (const FrameId id : profile.FramesOf(profile.samples.begin()->stack)) {
    const Frame& frame = profile.frames[id];
    const SourceLines& lines = frame.names.lines;
    names.push_back(lines.empty() ? NameOfUnnamedFrame(profile, frame)
                                  : NameOfFunction(profile, lines[0].function));
  }
  return names;
}

TEST(PushRequests, SplitAtTheLimitsAndLoseNoSample) {
  ProfileSketch sketch;
  sketch.profile.info.start_unix_ns = UnixNanos();
  sketch.In("app");
  for (int i = 0; i < 1000; ++i) sketch.Run(absl::StrCat("main|f", i), 2);
  for (const PushLimits& limits : {PushLimits{.samples = 300},
                                   PushLimits{.usual_request_bytes = 20'000}}) {
    ASSERT_OK_AND_ASSIGN(const auto requests,
                         PushRequests::Encode(sketch.profile, limits));
    uint64_t samples = 0;
    std::set<int64_t> times;
    for (const PushedSeries& series : Decode(requests->all())) {
      EXPECT_EQ(series.profile.samples.size(), 250U);
      samples += ComputeStatistics(series.profile).samples;
      times.insert(series.profile.info.start_unix_ns);
    }
    EXPECT_EQ(samples, 2000U);
    EXPECT_THAT(times, SizeIs(4));
    EXPECT_THAT(requests->all(), SizeIs(limits.samples == 300 ? 1 : 4));
  }
}

TEST(PushRequests, KeepTheLeafOfADeepStackAndCutTextBetweenCharacters) {
  ProfileSketch sketch;
  sketch.profile.info.labels = {{"env", "prod"}};
  sketch.In("a\xff").Run("main|a|b|c|d|aüüüüüüüü", 1);
  sketch.In("b").Run("main|+1a2b", 1);
  ASSERT_OK_AND_ASSIGN(
      const auto requests,
      PushRequests::Encode(sketch.profile, {.depth = 4, .text_bytes = 12}));
  const std::vector<PushedSeries> series = Decode(requests->all());
  ASSERT_EQ(series.size(), 2U);
  EXPECT_EQ(series[0].labels, (LabelSet{{"__name__", "process_cpu"},
                                        {"env", "prod"},
                                        {"process", "a\uFFFD"},
                                        {"service_name", "a\uFFFD"}}));

  EXPECT_THAT(FirstStackOf(series[0].profile),
              ElementsAre("aüüüüü", "d", "c", "[truncated]"));
  EXPECT_THAT(FirstStackOf(series[1].profile),
              ElementsAre("app+0x1a2b", "main"));
  // The server gets that as a function's name.
  EXPECT_EQ(NameOfFunction(series[1].profile, FunctionId(0)), "app+0x1a2b");
  EXPECT_EQ(PushRequests::Encode(sketch.profile, {.most_request_bytes = 9})
                .value()
                ->too_large(),
            2U);
}

TEST(PushRequests, HoldMixedStacks) {
  ProfileSketch sketch;
  sketch.In("app").Run("main|loop|py:a.py:f|+10|loop|py:a.py:g|+20", 1);
  ASSERT_OK_AND_ASSIGN(const auto requests,
                       PushRequests::Encode(sketch.profile));
  EXPECT_THAT(FirstStackOf(Decode(requests->all()).at(0).profile),
              ElementsAre("app+0x20", "g", "f", "main"));
}

class Spool : public testing::Test {
 protected:
  void Open(uint64_t profiles_that_fit = 100) {
    pusher_.reset();
    store_.reset();
    store_ =
        ProfileStore::Open({dir_.path(), profiles_that_fit * BytesOnDisk(1),
                            /*is_pushed=*/true},
                           metrics_, say_)
            .value();
  }

  // A profile that takes one request for each process.
  void Add(const std::vector<std::string>& processes, int64_t age_ns = 0) {
    ProfileSketch sketch;
    sketch.profile.info.start_unix_ns = UnixNanos() - age_ns;
    for (const std::string& name : processes) sketch.In(name).Run("main", 1);
    ASSERT_TRUE(store_->Add(RawBytes(sketch.profile),
                            sketch.profile.info.start_unix_ns));
    if (pusher_) pusher_->Wake();
  }

  // The last answer repeats. 0 hangs.
  void Push(const std::vector<int>& answers) {
    sent_.clear();
    const auto client = [=, this](const std::string& body, auto& is_cancelled) {
      const int status = answers[std::min(sent_.size(), answers.size() - 1)];
      sent_.push_back(Decode({{.body = body}}).at(0).labels["process"]);
      if (status == 0) Eventually(is_cancelled);
      return PushReply{status, absl::StrCat("HTTP ", status)};
    };
    pusher_.emplace(PusherOptions{.limits = {.usual_request_bytes = 1},
                                  .first_pause_ns = kNanosPerMilli,
                                  .last_answer_ns = 200 * kNanosPerMilli},
                    *store_, client, metrics_, say_);
  }

  void PushAll(const std::vector<int>& answers) {
    Push(answers);
    EXPECT_TRUE(Eventually(
        [&] { return metrics_.Get(Figure::kWaitingProfiles) == 0; }));
    pusher_.reset();
  }

  TempDir dir_;
  Metrics metrics_;
  std::vector<std::string> said_;
  WarningSink say_ = [this](const std::string& line) { said_.push_back(line); };
  std::vector<std::string> sent_;
  std::unique_ptr<ProfileStore> store_;
  std::optional<Pusher> pusher_;
};

TEST_F(Spool, RetriesOnlyWhatMayYetSucceed) {
  Open();
  Add({"stale"}, 3600 * kNanosPerSecond);
  Add({"a", "b"});
  Add({"c"});
  PushAll({503, 503, 429, 200, 400, 200});
  EXPECT_THAT(sent_, ElementsAre("a", "a", "a", "a", "b", "c"));
  EXPECT_EQ(metrics_.Get(Figure::kPushRequests, "retried"), 3);
  EXPECT_EQ(metrics_.Get(Figure::kPushRequests, "rejected"), 1);
  EXPECT_EQ(metrics_.Get(Figure::kUnpushedProfiles, "too_old"), 1);
  EXPECT_EQ(metrics_.Get(Figure::kUnpushedProfiles, "rejected"), 1);
  EXPECT_THAT(said_,
              ElementsAre(HasSubstr("older than an hour"), HasSubstr("503"),
                          HasSubstr("429"), HasSubstr("works again"),
                          HasSubstr("400"), HasSubstr("works again")));
}

TEST_F(Spool, KeepsAProfileThroughAnswersThatAreNotAboutIt) {
  Open();
  Add({"a"});
  PushAll({401, 403, 404, 405, 407, 408, 415, 200});
  EXPECT_THAT(sent_, SizeIs(8));
  EXPECT_EQ(metrics_.Get(Figure::kPushRequests, "accepted"), 1);
  EXPECT_EQ(metrics_.Total(Figure::kUnpushedProfiles), 0);
}

TEST_F(Spool, CountsAProfileOnceHoweverMuchOfItIsRefused) {
  Open();
  Add({"a", "b"});
  Add({"c"});
  PushAll({400, 503, 422, 413});
  EXPECT_THAT(sent_, ElementsAre("a", "b", "b", "c"));
  EXPECT_EQ(metrics_.Get(Figure::kUnpushedProfiles, "rejected"), 1);
  EXPECT_EQ(metrics_.Get(Figure::kUnpushedProfiles, "too_large"), 1);
}

TEST_F(Spool, SplitsWhatIsTooLargeAndSendsNothingTwiceAfterARestart) {
  ProfileSketch sketch;
  sketch.profile.info.start_unix_ns = UnixNanos();
  for (const char* process : {"a", "b", "c"}) {
    sketch.In(process);
    for (int i = 0; i < 300; ++i) sketch.Run(absl::StrCat("main|f", i), 2);
  }
  Open();
  ASSERT_TRUE(store_->Add(RawBytes(sketch.profile), UnixNanos()));

  // The server goes down after every third request that it takes.
  std::vector<PushRequest> taken;
  size_t down_at = 0;
  const auto client = [&](const std::string& body, auto& /*is_cancelled*/) {
    if (taken.size() == down_at) return PushReply{503};
    if (body.size() > 1000) return PushReply{413};
    taken.push_back({.body = body});
    return PushReply{200};
  };
  while (metrics_.Get(Figure::kWaitingProfiles) > 0 && down_at < 1000) {
    down_at += 3;
    pusher_.emplace(PusherOptions{.limits = {.samples = 200}}, *store_, client,
                    metrics_, say_);
    Open();
  }

  std::map<std::string, uint64_t> samples;
  std::set<std::pair<std::string, int64_t>> times;
  for (PushedSeries& series : Decode(taken)) {
    const std::string process = series.labels["process"];
    samples[process] += ComputeStatistics(series.profile).samples;
    const int64_t millis = series.profile.info.start_unix_ns / kNanosPerMilli;
    EXPECT_TRUE(times.emplace(process, millis).second) << process;
  }
  EXPECT_THAT(samples,
              ElementsAre(Pair("a", 600), Pair("b", 600), Pair("c", 600)));
  EXPECT_GT(taken.size(), 12U);
  EXPECT_EQ(metrics_.Total(Figure::kUnpushedProfiles), 0);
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
