#include "userspace/symbolize/find/debuginfod.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/clock.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

constexpr int64_t kPauseNs = 600 * kNanosPerSecond;
constexpr int64_t kProgressEveryNs = 2 * kNanosPerSecond;
constexpr size_t kLongestBuildId = 64;

absl::string_view Variable(const char* name) {
  return absl::NullSafeStringView(getenv(name));
}

int64_t NumberIn(const char* variable, int64_t otherwise) {
  int64_t number = 0;
  if (!absl::SimpleAtoi(Variable(variable), &number)) return otherwise;
  return std::max<int64_t>(number, 0);
}

DownloadOptions OptionsFromEnvironment() {
  DownloadOptions options = {
      .stall_seconds = NumberIn("DEBUGINFOD_TIMEOUT", 90),
      .most_seconds = NumberIn("DEBUGINFOD_MAXTIME", 0),
      .most_bytes = NumberIn("DEBUGINFOD_MAXSIZE", 0)};
  const std::string lines =
      ReadFile(std::string(Variable("DEBUGINFOD_HEADERS_FILE"))).value_or("");
  for (const absl::string_view line :
       absl::StrSplit(lines, '\n', absl::SkipWhitespace())) {
    options.headers.emplace_back(absl::StripAsciiWhitespace(line));
  }
  if (options.most_bytes > 0) {
    options.headers.push_back(
        absl::StrCat("X-DEBUGINFOD-MAXSIZE: ", options.most_bytes));
  }
  return options;
}

}  // namespace

Debuginfod::Debuginfod(WarningSink warn, WarningSink progress)
    : warn_(std::move(warn)), progress_(std::move(progress)) {
  for (const absl::string_view word :
       absl::StrSplit(Variable("DEBUGINFOD_URLS"), absl::ByAnyChar(" \t\n"),
                      absl::SkipEmpty())) {
    const std::string url(absl::StripSuffix(word, "/"));
    // Fedora's list has words such as "ima:enforcing" between its URLs.
    if (!absl::StartsWith(url, "ima:") &&
        std::ranges::find(servers_, url, &Server::url) == servers_.end()) {
      servers_.push_back({url});
    }
  }
}

std::optional<std::string> Debuginfod::Fetch(const BuildId& id, Part part,
                                             const std::string& for_whom) {
  if (servers_.empty() || id.kind != BuildIdKind::kGnu || id.empty() ||
      id.bytes.size() > kLongestBuildId ||
      MonotonicNanos() < cache_paused_until_ns_) {
    return std::nullopt;
  }
  const std::string entry = absl::StrCat(
      id.ToString(), part == Part::kDebugInfo ? "/debuginfo" : "/executable");
  const absl::StatusOr<DebuginfodCache> cache = DebuginfodCache::Open();
  const absl::StatusOr<bool> is_cached =
      cache.ok() ? Download(*cache, entry, for_whom) : cache.status();
  if (!is_cached.ok()) {
    cache_paused_until_ns_ = Pause(is_cached.status(), "DEBUGINFOD_CACHE_PATH");
  }
  if (!is_cached.value_or(false)) return std::nullopt;
  return cache->PathOf(entry);
}

absl::StatusOr<bool> Debuginfod::Download(const DebuginfodCache& cache,
                                          const std::string& entry,
                                          const std::string& for_whom) {
  if (const auto state = cache.Find(entry);
      state != DebuginfodCache::State::kUnknown) {
    return state == DebuginfodCache::State::kPresent;
  }
  std::vector<Server*> to_ask;
  for (Server& server : servers_) {
    if (MonotonicNanos() >= server.paused_until_ns) to_ask.push_back(&server);
  }
  size_t misses = 0;
  int64_t retries = NumberIn("DEBUGINFOD_RETRY_LIMIT", 2);
  // Each round after the first asks those that failed, and those that lost to
  // one whose answer then broke off.
  for (; !to_ask.empty(); --retries) {
    std::vector<absl::Status> outcomes;
    ASSIGN_OR_RETURN(const bool is_whole, cache.Add(entry, [&](int fd) {
      outcomes = Ask(to_ask, entry, fd, for_whom);
      return std::ranges::any_of(outcomes, &absl::Status::ok);
    }));
    if (is_whole) {
      progress_(absl::StrCat("debuginfod: downloaded symbols for ", for_whom));
      return true;
    }
    const std::vector<Server*> asked = std::exchange(to_ask, {});
    for (size_t i = 0; i < asked.size(); ++i) {
      const absl::Status& outcome = outcomes[i];
      if (absl::IsCancelled(outcome) ||
          (absl::IsUnavailable(outcome) && retries > 0)) {
        to_ask.push_back(asked[i]);
      } else if (absl::IsNotFound(outcome)) {
        ++misses;
      } else if (!absl::IsFailedPrecondition(outcome)) {
        asked[i]->paused_until_ns =
            Pause(outcome, absl::IsDeadlineExceeded(outcome)
                               ? "DEBUGINFOD_URLS and DEBUGINFOD_TIMEOUT"
                               : "DEBUGINFOD_URLS");
      }
    }
  }
  if (misses == servers_.size()) cache.AddMiss(entry);
  return false;
}

std::vector<absl::Status> Debuginfod::Ask(const std::vector<Server*>& servers,
                                          const std::string& entry, int fd,
                                          const std::string& for_whom) {
  if (!downloader_) downloader_.emplace(OptionsFromEnvironment());
  std::vector<std::string> urls;
  urls.reserve(servers.size());
  for (const Server* server : servers) {
    urls.push_back(absl::StrCat(server->url, "/buildid/", entry));
  }
  int64_t reported_at_ns = MonotonicNanos();
  return downloader_->FromFirstOf(urls, fd, [&](int64_t done, int64_t total) {
    if (MonotonicNanos() - reported_at_ns < kProgressEveryNs) return;
    reported_at_ns = MonotonicNanos();
    progress_(absl::StrCat("debuginfod: fetching symbols for ", for_whom,
                           total > 0 ? absl::StrFormat(": %.1f MB of %.1f",
                                                       done / 1e6, total / 1e6)
                                     : ""));
  });
}

int64_t Debuginfod::Pause(const absl::Status& cause, const char* variable) {
  warn_(absl::StrCat("debuginfod: ", cause.message(),
                     "; going on without it (check ", variable,
                     ", and add the names later with cairn symbolize)"));
  return MonotonicNanos() + kPauseNs;
}

}  // namespace cairn
