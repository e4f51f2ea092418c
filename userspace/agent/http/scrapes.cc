#include "userspace/agent/http/scrapes.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/clock.h"

namespace cairn {
namespace {

constexpr std::chrono::milliseconds kLookAtClientEvery(500);
constexpr int64_t kLongestNamingNs = 30 * kNanosPerSecond;

template <typename Windows>
bool IsInAny(const Windows& windows, int64_t time_ns) {
  return std::ranges::any_of(windows, [&](const auto& window) {
    return time_ns >= window->from_ns && time_ns < window->to_ns;
  });
}

// Keeps the samples for which `new_time` gives a time, which may be kNoTime.
void Retime(Profile& profile,
            absl::FunctionRef<std::optional<int64_t>(int64_t)> new_time) {
  for (const Sample& timed : std::exchange(profile.samples, {})) {
    if (const std::optional<int64_t> time_ns = new_time(timed.time_ns)) {
      Sample sample = timed.WithoutTime();
      sample.time_ns = *time_ns;
      profile.AddSample(sample);
    }
  }
}

// Profiles of one run always add up.
void AddTo(Merger& sum, Profile profile) {
  sum.Add(std::move(profile)).IgnoreError();
}

}  // namespace

absl::StatusOr<std::string> Scrapes::Collect(
    int64_t duration_ns, Encoder encode,
    const std::function<bool()>& is_abandoned) {
  std::unique_lock lock(mutex_);
  if (is_closed_) return absl::UnavailableError("the agent is stopping");
  if (windows_.size() >= kMostAtOnce) {
    return absl::ResourceExhaustedError(
        absl::StrCat(kMostAtOnce, " profiles are being taken already"));
  }
  const int64_t now = MonotonicNanos();
  const std::shared_ptr<Window> window = windows_.emplace_back(
      new Window{now, now + duration_ns, UnixNanos(), encode});
  const absl::Cleanup leave = [&] {
    if (!window->answer) was_abandoned_ = true;
    std::erase(windows_, window);
  };
  while (!done_.wait_for(lock, kLookAtClientEvery,
                         [&] { return window->answer.has_value(); })) {
    if (is_abandoned()) return absl::CancelledError("the client has gone");
    if (MonotonicNanos() > window->to_ns + kLongestNamingNs) {
      return absl::DeadlineExceededError("the agent is behind with its work");
    }
  }
  return *std::move(window->answer);
}

int64_t Scrapes::NextEndAfter(int64_t time_ns) {
  const std::lock_guard lock(mutex_);
  int64_t first = INT64_MAX;
  for (const auto& window : windows_) {
    if (window->to_ns > time_ns) first = std::min(first, window->to_ns);
  }
  return first;
}

Scrapes::Windows Scrapes::Unanswered() {
  const std::lock_guard lock(mutex_);
  Windows windows = windows_;
  std::erase_if(windows,
                [](const auto& window) { return window->answer.has_value(); });
  return windows;
}

void Scrapes::Feed(Profile profile, int64_t start_ns, bool is_closed) {
  const int64_t end_ns = start_ns + profile.info.duration_ns;
  const Windows windows = Unanswered();
  if (windows.empty()) {
    sum_ = Merger(MergeThreads::kKeepApart);
    return;
  }
  Windows ended;
  std::set<int64_t, std::greater<>> edges;
  for (const auto& window : windows) {
    edges.insert({window->from_ns, window->to_ns});
    const bool ends_here = window->to_ns <= end_ns;
    if (ends_here) ended.push_back(window);
    if (ends_here || (is_closed && window->from_ns <= end_ns)) {
      window->info.Add(profile).IgnoreError();
    }
  }
  Retime(profile, [&](int64_t offset_ns) -> std::optional<int64_t> {
    if (!IsInAny(windows, start_ns + offset_ns)) return std::nullopt;
    return *edges.lower_bound(start_ns + offset_ns);
  });
  if (is_closed) AddTo(sum_, std::exchange(profile, {}));
  // Answer also clears the sum of what abandoned scrapes have left in it.
  if (was_abandoned_.exchange(false) || !ended.empty()) {
    Answer(ended, profile, end_ns);
  }
}

void Scrapes::Answer(const Windows& ended, const Profile& unsummed,
                     int64_t now_ns) {
  Profile summed =
      std::exchange(sum_, Merger(MergeThreads::kKeepApart)).Finish();
  for (const auto& window : ended) {
    Merger own(MergeThreads::kKeepApart);
    for (const Profile* whole : {&std::as_const(summed), &unsummed}) {
      Profile part = *whole;
      Retime(part, [&](int64_t time_ns) {
        return IsInAny(Windows{window}, time_ns) ? std::optional(kNoTime)
                                                 : std::nullopt;
      });
      AddTo(own, std::move(part));
    }
    Profile profile =
        std::exchange(own, Merger(MergeThreads::kKeepApart)).Finish();
    profile.info = window->info.info();
    profile.info.start_unix_ns = window->start_unix_ns;
    profile.info.duration_ns =
        std::min(window->to_ns, now_ns) - window->from_ns;
    absl::StatusOr<std::string> answer = window->encode(std::move(profile));
    const std::lock_guard lock(mutex_);
    window->answer = std::move(answer);
    done_.notify_all();
  }
  const Windows waiting = Unanswered();
  if (waiting.empty()) return;
  Retime(summed, [&](int64_t time_ns) {
    return IsInAny(waiting, time_ns) ? std::optional(time_ns) : std::nullopt;
  });
  AddTo(sum_, std::move(summed));
}

void Scrapes::Close() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  lock.unlock();
  Answer(Unanswered(), Profile(), MonotonicNanos());
}

}  // namespace cairn
