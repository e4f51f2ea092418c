// From stored profiles to push requests.

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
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
using testing::IsEmpty;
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

std::vector<PushedSeries> Decode(const std::vector<std::string>& bodies) {
  std::vector<PushedSeries> all;
  for (const std::string& body : bodies) {
    for (const absl::string_view series : FieldsOf(body, 1)) {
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

std::vector<PushedSeries> SplitAndDecode(const Profile& profile,
                                         const PushLimits& limits = {}) {
  SplitProfile split(profile, limits);
  std::vector<std::string> bodies;
  for (const auto& [labels, samples] : split.series()) {
    bodies.push_back(
        PyroscopeProtocol().encode(split, split.PartsOf(labels)).value());
  }
  return Decode(bodies);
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

TEST(SplitProfiles, SplitAtTheLimitsAndLoseNoSample) {
  ProfileSketch sketch;
  sketch.profile.info.start_unix_ns = UnixNanos();
  sketch.In("app");
  for (int i = 0; i < 1000; ++i) sketch.Run(absl::StrCat("main|f", i), 2);
  for (const PushLimits& limits : {PushLimits{.samples = 300},
                                   PushLimits{.usual_request_bytes = 20'000}}) {
    uint64_t samples = 0;
    std::set<int64_t> times;
    for (const PushedSeries& series : SplitAndDecode(sketch.profile, limits)) {
      EXPECT_EQ(series.profile.samples.size(), 250U);
      samples += ComputeStatistics(series.profile).samples;
      times.insert(series.profile.info.start_unix_ns);
    }
    EXPECT_EQ(samples, 2000U);
    EXPECT_THAT(times, SizeIs(4));
  }
}

TEST(SplitProfiles, KeepTheLeafOfADeepStackAndCutTextBetweenCharacters) {
  ProfileSketch sketch;
  sketch.profile.info.labels = {{"env", "prod"}};
  sketch.In("a\xff").Run("main|a|b|c|d|aüüüüüüüü", 1);
  sketch.In("b").Run("main|+1a2b", 1);
  const std::vector<PushedSeries> series =
      SplitAndDecode(sketch.profile, {.depth = 4, .text_bytes = 12});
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
}

TEST(SplitProfiles, HoldMixedStacks) {
  ProfileSketch sketch;
  sketch.In("app").Run("main|loop|py:a.py:f|+10|loop|py:a.py:g|+20", 1);
  EXPECT_THAT(FirstStackOf(SplitAndDecode(sketch.profile).at(0).profile),
              ElementsAre("app+0x20", "g", "f", "main"));
}

class Spool : public testing::Test {
 protected:
  void Open(uint64_t profiles_that_fit = 100) {
    pusher_.reset();
    store_.reset();
    store_ =
        ProfileStore::Open({dir_.path(), profiles_that_fit * BytesOnDisk(1),
                            destinations_, is_only_spool_},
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
      sent_.push_back(Decode({body}).at(0).labels["process"]);
      if (status == 0) Eventually(is_cancelled);
      return PushReply{status, absl::StrCat("HTTP ", status)};
    };
    pusher_.emplace(PyroscopeProtocol(),
                    PusherOptions{.first_pause_ns = kNanosPerMilli,
                                  .last_answer_ns = 200 * kNanosPerMilli},
                    *store_, Connections(client), metrics_, say_);
  }

  void PushAll(const std::vector<int>& answers) {
    Push(answers);
    EXPECT_TRUE(Eventually(
        [&] { return metrics_.Get(Figure::kWaitingProfiles) == 0; }));
    pusher_.reset();
  }

  // A server that stores a series unless `answers_` has a status for it.
  void Serve(const PusherOptions& options = {
                 .first_pause_ns = kNanosPerMilli}) {
    const auto client = [this](const std::string& body, auto& /*unused*/) {
      PushedSeries series = Decode({body}).at(0);
      const std::string process = series.labels["process"];
      const std::lock_guard lock(mutex_);
      sent_.push_back(process);
      if (answers_.contains(process)) {
        return PushReply{answers_[process], "", retry_after_ns_};
      }
      times_[process].push_back(series.profile.info.start_unix_ns);
      return PushReply{200};
    };
    pusher_.emplace(PyroscopeProtocol(), options, *store_, Connections(client),
                    metrics_, say_);
  }
  void SetAnswers(const std::map<std::string, int>& answers) {
    const std::lock_guard lock(mutex_);
    answers_ = answers;
  }
  bool WaitFor(Figure figure, absl::string_view label, double value) {
    return Eventually([&] { return metrics_.Get(figure, label) == value; });
  }
  std::set<std::string> Files() const {
    std::set<std::string> names;
    for (const auto& file : std::filesystem::directory_iterator(dir_.path())) {
      names.insert(file.path().filename());
    }
    return names;
  }

  TempDir dir_;
  std::vector<const Destination*> destinations_ = {&kToPyroscope};
  bool is_only_spool_ = false;
  std::mutex mutex_;
  std::map<std::string, int> answers_;
  int64_t retry_after_ns_ = 0;  // Comes with each of those.
  std::map<std::string, std::vector<int64_t>> times_;  // Of what was stored.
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
  PushAll({503, 400, 200, 503, 429, 200});
  EXPECT_THAT(sent_, ElementsAre("a", "b", "c", "a", "a", "a"));
  EXPECT_EQ(metrics_.Get(Figure::kPushRequests, "retried"), 3);
  EXPECT_EQ(metrics_.Get(Figure::kPushRequests, "rejected"), 1);
  EXPECT_EQ(metrics_.Get(Figure::kUnpushedProfiles, "too_old"), 1);
  EXPECT_EQ(metrics_.Get(Figure::kUnpushedProfiles, "rejected"), 1);
  EXPECT_THAT(said_, ElementsAre(HasSubstr("older than an hour"),
                                 HasSubstr("503"), HasSubstr("400"),
                                 HasSubstr("429"), HasSubstr("works again")));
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
  PushAll({400, 401, 422, 413});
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
  std::vector<std::string> taken;
  size_t down_at = 0;
  const auto client = [&](const std::string& body, auto& /*is_cancelled*/) {
    if (taken.size() == down_at) return PushReply{503};
    if (body.size() > 1000) return PushReply{413};
    taken.push_back(body);
    return PushReply{200};
  };
  while (metrics_.Get(Figure::kWaitingProfiles) > 0 && down_at < 1000) {
    down_at += 3;
    pusher_.emplace(PyroscopeProtocol(),
                    PusherOptions{.limits = {.samples = 200}}, *store_,
                    Connections(client), metrics_, say_);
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

TEST_F(Spool, DropsAStackThatNoRequestCanHold) {
  Open();
  Add({"a", "b"});
  Serve({.limits = {.most_request_bytes = 9}});
  pusher_.reset();
  EXPECT_THAT(sent_, IsEmpty());
  EXPECT_EQ(metrics_.Get(Figure::kPushRequests, "too_large"), 2);
  EXPECT_EQ(metrics_.Get(Figure::kUnpushedProfiles, "too_large"), 1);
}

constexpr PusherOptions kNeverRetry = {
    .first_pause_ns = 1000 * kNanosPerSecond,
    .longest_pause_ns = 1000 * kNanosPerSecond};

TEST_F(Spool, SendsLaterProfilesPastARefusedSeriesAlsoAfterARestart) {
  is_only_spool_ = true;
  SetAnswers({{"b", 429}});
  Open();
  Serve(kNeverRetry);
  for (int i = 0; i < 20; ++i) Add({"a", "b", "c"});
  Add({"a"});
  ASSERT_TRUE(WaitFor(Figure::kPushRequests, "accepted", 41));
  EXPECT_EQ(metrics_.Get(Figure::kPushRequests, "retried"), 1);
  Open();
  EXPECT_EQ(metrics_.Get(Figure::kWaitingProfiles), 20);
  EXPECT_EQ(metrics_.Get(Figure::kStoredBytes), 20 * BytesOnDisk(1));

  Add({"a", "b", "c"});
  Serve();
  ASSERT_TRUE(WaitFor(Figure::kPushRequests, "accepted", 43));
  SetAnswers({});
  ASSERT_TRUE(WaitFor(Figure::kWaitingProfiles, "", 0));
  pusher_.reset();
  EXPECT_THAT(times_, ElementsAre(Pair("a", SizeIs(22)), Pair("b", SizeIs(21)),
                                  Pair("c", times_["b"])));
  EXPECT_EQ(metrics_.Total(Figure::kUnpushedProfiles), 0);
  EXPECT_THAT(Files(), ElementsAre(".cairn-push-22-0"));
}

TEST_F(Spool, RetriesASeriesBehindManyThatStayRefused) {
  std::vector<std::string> processes;
  std::map<std::string, int> answers = {{"z", 500}};
  for (int i = 0; i < 10; ++i) {
    processes.push_back(absl::StrCat("over-quota-", i));
    answers[processes.back()] = 429;
  }
  SetAnswers(answers);
  Open();
  Add(processes);
  Add({"z"});
  Add({"y"});
  Serve({.first_pause_ns = kNanosPerMilli, .longest_pause_ns = kNanosPerMilli});
  ASSERT_TRUE(WaitFor(Figure::kPushRequests, "accepted", 1));
  answers.erase("z");
  SetAnswers(answers);
  ASSERT_TRUE(WaitFor(Figure::kWaitingProfiles, "", 1));
  pusher_.reset();
  EXPECT_THAT(times_, ElementsAre(Pair("y", SizeIs(1)), Pair("z", SizeIs(1))));
}

TEST_F(Spool, KeepsOnlyTheSeriesWaitingThatGotARetryAfter) {
  retry_after_ns_ = 300 * kNanosPerSecond;
  SetAnswers({{"a", 429}});
  Open();
  Serve();
  for (int i = 1; i <= 5; ++i) {
    Add({"a", "b"});
    ASSERT_TRUE(WaitFor(Figure::kPushRequests, "accepted", i));
  }
  pusher_.reset();
  EXPECT_THAT(sent_, ElementsAre("a", "b", "b", "b", "b", "b"));
}

TEST_F(Spool, RetriesASeriesOnceItsRetryAfterIsOver) {
  retry_after_ns_ = 300 * kNanosPerMilli;
  SetAnswers({{"a", 429}});
  Open();
  Serve();
  const int64_t start_ns = MonotonicNanos();
  Add({"a"});
  ASSERT_TRUE(WaitFor(Figure::kPushRequests, "retried", 1));
  SetAnswers({});
  ASSERT_TRUE(WaitFor(Figure::kWaitingProfiles, "", 0));
  EXPECT_GE(MonotonicNanos() - start_ns, retry_after_ns_);
}

// A server at its limit of series refuses each new one, and takes the old ones.
class SpoolAtASeriesLimit : public Spool {
 protected:
  void AddWithNewSeries(int count) {
    std::vector<std::string> processes = {"old"};
    std::unique_lock lock(mutex_);
    while (count-- > 0) {
      processes.push_back(absl::StrCat("new-", answers_.size()));
      answers_[processes.back()] = 429;
    }
    lock.unlock();
    Add(processes);
  }
};

TEST_F(SpoolAtASeriesLimit, PausesForNoneOfThem) {
  Open();
  Serve(kNeverRetry);
  for (int i = 0; i < 5; ++i) AddWithNewSeries(10);
  ASSERT_TRUE(WaitFor(Figure::kPushRequests, "accepted", 5));
  EXPECT_EQ(metrics_.Get(Figure::kPushRequests, "retried"), 50);
}

TEST_F(SpoolAtASeriesLimit, SoonRetriesAnOldSeriesThatFailedOnce) {
  Open();
  Serve({.first_pause_ns = 500 * kNanosPerMilli,
         .longest_pause_ns = 500 * kNanosPerMilli});
  AddWithNewSeries(300);  // A round of these takes 40 s or more.
  ASSERT_TRUE(WaitFor(Figure::kPushRequests, "accepted", 1));
  std::map<std::string, int> answers = answers_;
  answers["old"] = 503;
  SetAnswers(answers);
  Add({"old"});
  ASSERT_TRUE(Eventually([&] { return Files().contains(".cairn-push-2-0"); }));
  answers.erase("old");
  SetAnswers(answers);
  Add({"old"});
  ASSERT_TRUE(WaitFor(Figure::kPushRequests, "accepted", 3));
  EXPECT_LT(metrics_.Get(Figure::kPushRequests, "retried"), 400);
  pusher_.reset();
  EXPECT_TRUE(std::ranges::is_sorted(times_["old"]));
}

TEST_F(Spool, DropsOnlyTheSeriesThatIsRejected) {
  SetAnswers({{"b", 400}});
  Open();
  for (int i = 0; i < 3; ++i) Add({"a", "b", "c"});
  Serve();
  pusher_.reset();
  EXPECT_THAT(times_, ElementsAre(Pair("a", SizeIs(3)), Pair("c", SizeIs(3))));
  EXPECT_EQ(metrics_.Get(Figure::kPushRequests, "rejected"), 3);
  EXPECT_EQ(metrics_.Get(Figure::kUnpushedProfiles, "rejected"), 3);
  EXPECT_THAT(said_, ElementsAre(HasSubstr("(service b)")));
}

TEST_F(Spool, AsksAServerThatIsDownOnceForEachSeriesBetweenPauses) {
  std::vector<std::string> processes;
  std::map<std::string, int> answers;
  for (int i = 0; i < 100; ++i) {
    processes.push_back(absl::StrCat("p", i));
    answers[processes.back()] = 503;
  }
  SetAnswers(answers);
  Open();
  Serve(kNeverRetry);
  for (int i = 0; i < 5; ++i) Add(processes);
  ASSERT_TRUE(WaitFor(Figure::kPushRequests, "retried", 100));
  // Stopping tries once more.
  Open();
  EXPECT_LE(sent_.size(), 200U);

  SetAnswers({});
  Serve();
  ASSERT_TRUE(WaitFor(Figure::kWaitingProfiles, "", 0));
  pusher_.reset();
  EXPECT_THAT(
      times_,
      testing::AllOf(SizeIs(100), testing::Each(Pair(testing::_, SizeIs(5)))));
}

TEST_F(Spool, FlushesAllToAServerThatCameBackDuringAPause) {
  SetAnswers({{"a", 503}, {"b", 503}, {"c", 503}, {"d", 503}});
  Open();
  for (int i = 0; i < 2; ++i) Add({"a", "b", "c", "d"});
  Serve(kNeverRetry);
  ASSERT_TRUE(WaitFor(Figure::kPushRequests, "retried", 4));
  SetAnswers({});
  // The pause begins just after the count.
  usleep(500'000);
  pusher_.reset();
  EXPECT_EQ(metrics_.Get(Figure::kPushRequests, "accepted"), 8);
  EXPECT_EQ(metrics_.Get(Figure::kWaitingProfiles), 0);
}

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

TEST(OtlpAnswers, AreRetriedOnlyAsTheProtocolAllows) {
  for (const int status : {0, 429, 502, 503, 504}) {
    EXPECT_EQ(OtlpProtocol().judge({status}).kind, Verdict::kServerFailed);
  }
  for (const int status : {301, 400, 401, 404, 408, 413, 500, 501}) {
    EXPECT_EQ(OtlpProtocol().judge({status}).kind, Verdict::kRejected);
  }
  for (const char* body : {"", "{}", "<html>", "\x0a\x7f", "\x0a\x01\x08"}) {
    EXPECT_EQ(OtlpProtocol().judge({.status = 200, .body = body}).kind,
              Verdict::kAccepted);
  }
  const Verdict warning = OtlpProtocol().judge(
      {200, "HTTP 200 \x05\x12\x03old", 0, "\x0a\x05\x12\x03old"});
  EXPECT_EQ(warning.kind, Verdict::kAccepted);
  EXPECT_EQ(warning.why, "HTTP 200 old");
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
