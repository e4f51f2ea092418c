#ifndef CAIRN_TESTS_UNIT_AGENT_SPOOL_H_
#define CAIRN_TESTS_UNIT_AGENT_SPOOL_H_

// A store and its pusher, with a server that answers as a test says.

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
#include "tests/unit/agent/pushed_series.h"
#include "userspace/agent/push/pusher.h"

namespace cairn::test {

inline constexpr PusherOptions kNeverRetry = {
    .first_pause_ns = 1000 * kNanosPerSecond,
    .longest_pause_ns = 1000 * kNanosPerSecond};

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

}  // namespace cairn::test

#endif  // CAIRN_TESTS_UNIT_AGENT_SPOOL_H_
