#include "userspace/symbolize/debuginfod.h"

#include <elfutils/debuginfod.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "userspace/base/clock.h"
#include "userspace/base/lazy_library.h"
#include "userspace/base/unique_fd.h"

#define DEBUGINFOD_CALL(name) FUNCTION_IN(DebuginfodLibrary(), name)

namespace cairn {
namespace {

constexpr int kDefaultStallSeconds = 10;
constexpr int64_t kPauseNs = 600 * kNanosPerSecond;
// Until bytes arrive, the library reports a count of its own polls instead.
constexpr long kLeastAdvance = 1024;

void* DebuginfodLibrary() {
  static void* const library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
  return library;
}

int StallSeconds() {
  int seconds = 0;
  const char* text = getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
  return absl::SimpleAtoi(absl::NullSafeStringView(text), &seconds)
             ? seconds
             : kDefaultStallSeconds;
}

// The library takes a cancelled request for a "no such file", and notes that in
// its cache with an empty file, which would keep a retry from asking.
void RemoveMissNote(const BuildId& id, Debuginfod::Part part) {
  namespace fs = std::filesystem;
  static constexpr std::pair<const char*, const char*> kCachePlaces[] = {
      {DEBUGINFOD_CACHE_PATH_ENV_VAR, "."},
      {"XDG_CACHE_HOME", "debuginfod_client"},
      {"HOME", ".cache/debuginfod_client"},
      {"HOME", ".debuginfod_client_cache"}};
  for (const auto& [variable, folder] : kCachePlaces) {
    const char* base = getenv(variable);
    if (base == nullptr) continue;
    const fs::path note =
        fs::path(base) / folder / id.ToString() /
        (part == Debuginfod::Part::kDebugInfo ? "debuginfo" : "executable");
    std::error_code error;
    if (fs::file_size(note, error) == 0) fs::remove(note, error);
  }
}

}  // namespace

struct Debuginfod::Download {
  const WarningSink& progress;
  const std::string& for_whom;
  int stall_seconds = StallSeconds();
  int64_t advanced_at_ns = MonotonicNanos();
  int64_t reported_at_ns = advanced_at_ns;
  long bytes = 0;
  bool stalled = false;
};

Debuginfod::Debuginfod(WarningSink warn, WarningSink progress)
    : warn_(std::move(warn)), progress_(std::move(progress)) {}

Debuginfod::~Debuginfod() {
  if (client_ != nullptr) DEBUGINFOD_CALL(debuginfod_end)(client_);
}

std::optional<std::string> Debuginfod::Fetch(const BuildId& id, Part part,
                                             const std::string& for_whom) {
  const absl::string_view urls =
      absl::NullSafeStringView(getenv(DEBUGINFOD_URLS_ENV_VAR));
  if (absl::StripAsciiWhitespace(urls).empty() ||
      id.kind != BuildIdKind::kGnu || id.empty() ||
      MonotonicNanos() < paused_until_ns_) {
    return std::nullopt;
  }
  if (client_ == nullptr && DebuginfodLibrary() != nullptr) {
    client_ = DEBUGINFOD_CALL(debuginfod_begin)();
  }
  if (client_ == nullptr) {
    Pause("libdebuginfod.so.1 cannot be loaded");
    return std::nullopt;
  }
  Download download{progress_, for_whom};
  DEBUGINFOD_CALL(debuginfod_set_user_data)(client_, &download);
  DEBUGINFOD_CALL(debuginfod_set_progressfn)(client_, OnProgress);
  const auto find = part == Part::kDebugInfo
                        ? DEBUGINFOD_CALL(debuginfod_find_debuginfo)
                        : DEBUGINFOD_CALL(debuginfod_find_executable);
  char* found = nullptr;
  const UniqueFd file(
      find(client_, reinterpret_cast<const unsigned char*>(id.bytes.data()),
           id.bytes.size(), &found));
  if (download.stalled) {
    RemoveMissNote(id, part);
    Pause(absl::StrCat("no answer in ", download.stall_seconds, " s"));
  } else if (!file.valid() && file.get() != -ENOENT && file.get() != -EINVAL) {
    Pause(strerror(-file.get()));
  }
  if (!file.valid()) return std::nullopt;
  std::string path = found;
  free(found);
  if (DEBUGINFOD_CALL(debuginfod_get_url)(client_) != nullptr) {
    progress_(absl::StrCat("debuginfod: downloaded symbols for ", for_whom));
  }
  return path;
}

int Debuginfod::OnProgress(debuginfod_client* client, long done, long total) {
  auto& download = *static_cast<Download*>(
      DEBUGINFOD_CALL(debuginfod_get_user_data)(client));
  const int64_t now = MonotonicNanos();
  if (done >= download.bytes + kLeastAdvance) {
    download.bytes = done;
    download.advanced_at_ns = now;
  }
  if (now - download.reported_at_ns >= 2 * kNanosPerSecond) {
    download.reported_at_ns = now;
    download.progress(absl::StrFormat(
        "debuginfod: fetching symbols for %s: %.1f MB%s", download.for_whom,
        download.bytes / 1e6,
        total > 0 ? absl::StrFormat(" of %.1f", total / 1e6) : ""));
  }
  download.stalled =
      download.stall_seconds > 0 &&
      now - download.advanced_at_ns > download.stall_seconds * kNanosPerSecond;
  return download.stalled ? 1 : 0;
}

void Debuginfod::Pause(const std::string& cause) {
  paused_until_ns_ = MonotonicNanos() + kPauseNs;
  warn_(absl::StrCat("debuginfod: ", cause,
                     "; going on without it (check DEBUGINFOD_URLS, and add "
                     "the names later with cairn symbolize)"));
}

}  // namespace cairn
