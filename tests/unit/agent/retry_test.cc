// What the pusher does with each answer.

#include <algorithm>

#include "tests/unit/agent/spool.h"
#include "userspace/profile/views/statistics.h"

namespace cairn::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;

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

}  // namespace
}  // namespace cairn::test
