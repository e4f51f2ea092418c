// From closed intervals to the store and to scrapers.

#include <netinet/in.h>
#include <sys/socket.h>

#include <future>

#include "tests/support/expectations.h"
#include "tests/support/profile_sketch.h"
#include "tests/support/subprocess.h"
#include "userspace/agent/http/listener.h"
#include "userspace/agent/http/routes.h"
#include "userspace/agent/publisher.h"
#include "userspace/formats/profile_reader.h"
#include "userspace/formats/raw/reader.h"
#include "userspace/profile/views/statistics.h"

namespace cairn::test {
namespace {

// One sample for each second.
Batch BatchOf(int64_t start_ns, int seconds, bool is_closed = true) {
  ProfileSketch sketch;
  sketch.In("app");
  for (int i = 0; i < seconds; ++i) sketch.Run("main", 1, i * kNanosPerSecond);
  Profile& profile = sketch.profile;
  profile.info.duration_ns = seconds * kNanosPerSecond;
  return {{profile, {}, start_ns},
          {profile.samples.begin(), profile.samples.end()},
          is_closed};
}

TEST(Publisher, NeverWaitsForTheDiskAndOwnsUpToWhatItDrops) {
  Scrapes scrapes;
  Metrics metrics;
  std::promise<void> stuck;
  std::promise<void> freed;
  int writes = 0;
  std::vector<Profile> stored;
  const auto store = [&](absl::string_view raw, int64_t /*start*/) {
    if (writes++ == 0) {
      stuck.set_value();
      freed.get_future().wait();
      return false;
    }
    stored.push_back(ReadRawProfile(raw)->profile);
    return true;
  };
  {
    Publisher publisher({.most_waiting = 2, .store = store}, scrapes, metrics);
    publisher.Submit(BatchOf(0, 1));
    stuck.get_future().wait();
    for (const int samples : {2, 4, 8, 16})
      publisher.Submit(BatchOf(0, samples));
    freed.set_value();
  }
  ASSERT_EQ(stored.size(), 2U);
  EXPECT_EQ(stored[0].samples.size(), 8U);
  EXPECT_EQ(stored[0].info.lost,
            (std::map<std::string, uint64_t>{{"agent_backlog", 6},
                                             {"write_failed", 1}}));
  EXPECT_TRUE(stored[1].info.lost.empty());
  EXPECT_EQ(metrics.Total(Figure::kLostSamples), 7);
}

absl::StatusOr<std::string> CountSamples(Profile&& profile) {
  return std::to_string(ComputeStatistics(profile).samples);
}

class Scraping : public testing::Test {
 protected:
  // Returns when the scrape began. Each must end after those before it.
  int64_t Begin(int seconds) {
    results_.push_back(std::async(std::launch::async, [=, this] {
      return scrapes_.Collect(seconds * kNanosPerSecond, CountSamples,
                              [this] { return are_abandoned_.load(); });
    }));
    EXPECT_TRUE(Eventually(
        [&] { return scrapes_.NextEndAfter(last_end_ns_) != INT64_MAX; }));
    last_end_ns_ = scrapes_.NextEndAfter(last_end_ns_);
    return last_end_ns_ - seconds * kNanosPerSecond;
  }
  // A profile that begins `from` seconds after `start_ns`.
  void Feed(int64_t start_ns, int from, int seconds, bool is_closed) {
    scrapes_.Feed(BatchOf(0, seconds).recording.profile,
                  start_ns + from * kNanosPerSecond, is_closed);
  }
  uint64_t SamplesOf(size_t scrape) {
    return std::stoull(results_[scrape].get().value());
  }

  Scrapes scrapes_;
  std::atomic<bool> are_abandoned_ = false;
  int64_t last_end_ns_ = 0;
  std::vector<std::future<absl::StatusOr<std::string>>> results_;
};

TEST_F(Scraping, EachGetsTheSamplesOfItsOwnSecondsOnce) {
  const int64_t start_ns = Begin(100) - 50 * kNanosPerSecond - 1;
  Begin(300);
  Begin(900);
  Feed(start_ns, 0, 180, false);
  Feed(start_ns, 0, 200, true);
  Feed(start_ns, 200, 200, true);
  scrapes_.Close();
  EXPECT_EQ(SamplesOf(0), 100U);
  EXPECT_EQ(SamplesOf(1), 300U);
  EXPECT_NEAR(SamplesOf(2), 349, 20);
}

TEST_F(Scraping, OneThatEndsInAnOpenProfileLeavesTheOthersTheirShare) {
  const int64_t start_ns = Begin(100) - 50 * kNanosPerSecond - 1;
  Begin(200);
  Begin(300);
  Feed(start_ns, 0, 100, true);
  Feed(start_ns, 100, 80, false);
  Feed(start_ns, 100, 180, false);
  Feed(start_ns, 100, 300, true);
  EXPECT_EQ(SamplesOf(0), 100U);
  EXPECT_EQ(SamplesOf(1), 200U);
  EXPECT_EQ(SamplesOf(2), 300U);
}

TEST_F(Scraping, ServesMixedStacks) {
  Metrics metrics;
  const std::atomic<int64_t> drained_ns = 0;
  std::future<HttpResponse> answer = std::async(std::launch::async, [&] {
    return Routes{scrapes_, metrics, drained_ns}(
        {"/debug/pprof/profile", [](const char* /*name*/) { return "1"; },
         [] { return false; }});
  });
  ASSERT_TRUE(
      Eventually([&] { return scrapes_.NextEndAfter(0) != INT64_MAX; }));
  ProfileSketch sketch;
  sketch.profile.info.duration_ns = kNanosPerSecond;
  sketch.In("app").Run("loop|py:a.py:f|+10|loop|py:a.py:g", 1, /*time_ns=*/0);
  scrapes_.Feed(sketch.profile, scrapes_.NextEndAfter(0) - kNanosPerSecond,
                /*is_closed=*/true);

  const std::string body = answer.get().body;
  ASSERT_OK_AND_ASSIGN(const ProfileFile file,
                       ProfileReader(ByteSource::FromBytes(body)).Read());
  ASSERT_EQ(file.profile.samples.size(), 1U);
  EXPECT_EQ(file.profile.FramesOf(file.profile.samples.begin()->stack).size(),
            2U);
}

TEST_F(Scraping, IsBoundedInNumberAndEndsWhenTheClientLeaves) {
  for (size_t i = 0; i < Scrapes::kMostAtOnce; ++i) Begin(100);
  EXPECT_TRUE(absl::IsResourceExhausted(
      scrapes_.Collect(1, CountSamples, nullptr).status()));
  are_abandoned_ = true;
  for (auto& result : results_)
    EXPECT_TRUE(absl::IsCancelled(result.get().status()));
  EXPECT_EQ(scrapes_.NextEndAfter(0), INT64_MAX);
}

class Http : public testing::Test {
 protected:
  void Serve(HttpLimits limits = {}) {
    ASSERT_OK_AND_ASSIGN(Listener listener, Listen({}));
    port_ = listener.address.port;
    ASSERT_OK_AND_ASSIGN(
        server_,
        HttpServer::Start(std::move(listener.socket),
                          Routes{scrapes_, metrics_, drained_ns_}, limits));
  }
  static bool Send(const UniqueFd& client, const std::string& bytes) {
    return send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) > 0;
  }
  UniqueFd Connect() const {
    UniqueFd client(socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in server = {
        AF_INET, htons(port_), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(client.get(), reinterpret_cast<const sockaddr*>(&server),
                      sizeof(server)),
              0);
    return client;
  }
  // The status, or nothing if the server hangs up.
  std::string Ask(const std::string& line,
                  const std::string& headers = "") const {
    const UniqueFd client = Connect();
    Send(client, line + " HTTP/1.1\r\nHost: test\r\n" + headers + "\r\n");
    char head[sizeof("HTTP/1.1 200")] = {};
    recv(client.get(), head, sizeof(head) - 1, MSG_WAITALL);
    return head + sizeof("HTTP/1.1");
  }

  Scrapes scrapes_;
  Metrics metrics_;
  std::atomic<int64_t> drained_ns_ = MonotonicNanos();
  uint16_t port_ = 0;
  std::unique_ptr<HttpServer> server_;
};

TEST_F(Http, RefusesWhatItDoesNotServe) {
  Serve();
  EXPECT_EQ(Ask("GET /healthz"), "200");
  EXPECT_EQ(Ask("HEAD /metrics"), "200");
  EXPECT_EQ(Ask("GET /debug/pprof/heap"), "404");
  EXPECT_EQ(Ask("POST /metrics", "Content-Length: 9000000000\r\n"), "405");
  EXPECT_EQ(Ask("GET /healthz", "A: " + std::string(20'000, 'a') + "\r\n"),
            "431");
  EXPECT_EQ(Ask("GET /" + std::string(20'000, 'a')), "414");
  for (const std::string seconds : {"0", "-1", "301", "x", "1e99", ""}) {
    EXPECT_EQ(Ask("GET /debug/pprof/profile?seconds=" + seconds), "400")
        << seconds;
  }
  drained_ns_ -= 60 * kNanosPerSecond;
  EXPECT_EQ(Ask("GET /healthz"), "503");
}

TEST_F(Http, HangsUpOnAClientThatDripsItsRequest) {
  Serve({.connections = 1,
         .request_bytes = 1 << 20,
         .to_ask = std::chrono::milliseconds(300)});
  const UniqueFd slow = Connect();
  ASSERT_TRUE(Send(slow, "GET /healthz HTTP/1.1\r\nA: "));
  EXPECT_TRUE(Eventually([&] { return !Send(slow, "a"); }));
  EXPECT_TRUE(Eventually([&] { return Ask("GET /healthz") == "200"; }));
}

}  // namespace
}  // namespace cairn::test
