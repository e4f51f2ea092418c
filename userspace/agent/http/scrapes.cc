#include "userspace/agent/http/scrapes.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/clock.h"

namespace cairn {
namespace {

constexpr std::chrono::milliseconds kLookAtClientEvery(500);
constexpr int64_t kLongestNamingNs = 30 * kNanosPerSecond;

}  // namespace

absl::StatusOr<Profile> Scrapes::Collect(
    int64_t duration_ns, const std::function<bool()>& is_abandoned) {
  std::unique_lock lock(mutex_);
  if (is_closed_) return absl::UnavailableError("the agent is stopping");
  if (windows_.size() >= kMostAtOnce) {
    return absl::ResourceExhaustedError(
        absl::StrCat(kMostAtOnce, " profiles are being taken already"));
  }
  const int64_t start_unix_ns = UnixNanos();
  const int64_t now = MonotonicNanos();
  const auto window = windows_.insert(windows_.end(), {now, now + duration_ns});
  const absl::Cleanup leave = [&] { windows_.erase(window); };
  while (!done_.wait_for(lock, kLookAtClientEvery,
                         [&] { return window->is_done; })) {
    if (is_abandoned()) return absl::CancelledError("the client has gone");
    if (MonotonicNanos() > window->to_ns + kLongestNamingNs) {
      return absl::DeadlineExceededError("the agent is behind with its work");
    }
  }
  Profile profile = std::move(window->sum).Finish();
  profile.info.start_unix_ns = start_unix_ns;
  profile.info.duration_ns = window->to_ns - window->from_ns;
  return profile;
}

int64_t Scrapes::NextEndAfter(int64_t time_ns) {
  const std::lock_guard lock(mutex_);
  int64_t first = INT64_MAX;
  for (const Window& window : windows_) {
    if (window.to_ns > time_ns) first = std::min(first, window.to_ns);
  }
  return first;
}

void Scrapes::Feed(Profile profile, int64_t start_ns, bool is_closed) {
  const int64_t end_ns = start_ns + profile.info.duration_ns;
  const auto timed = std::exchange(profile.samples, {});
  const std::lock_guard lock(mutex_);
  for (Window& window : windows_) {
    const bool ends_here = window.to_ns <= end_ns;
    if (window.is_done || window.from_ns > end_ns ||
        !(ends_here || is_closed)) {
      continue;
    }
    profile.samples = {};
    for (const Sample& sample : timed) {
      const int64_t time_ns = start_ns + sample.time_ns;
      if (time_ns >= window.from_ns && time_ns < window.to_ns) {
        profile.AddSample(sample.WithoutTime());
      }
    }
    // Profiles of one run always add up.
    window.sum.Add(profile).IgnoreError();
    window.is_done = ends_here;
  }
  done_.notify_all();
}

void Scrapes::Close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  for (Window& window : windows_) {
    window.to_ns = std::min(window.to_ns, MonotonicNanos());
    window.is_done = true;
  }
  done_.notify_all();
}

}  // namespace cairn
