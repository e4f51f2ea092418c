#include "userspace/symbolize/find/debuginfod.h"

#include <elfutils/debuginfod.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "userspace/base/clock.h"
#include "userspace/base/lazy_library.h"
#include "userspace/base/unique_fd.h"

#define DEBUGINFOD_CALL(name) FUNCTION_IN(DebuginfodLibrary(), name)

namespace cairn {
namespace {

constexpr int64_t kPauseNs = 600 * kNanosPerSecond;

void* DebuginfodLibrary() {
  static void* const library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
  return library;
}

}  // namespace

struct Debuginfod::Download {
  const WarningSink& progress;
  const std::string& for_whom;
  int64_t reported_at_ns = MonotonicNanos();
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
  if (!file.valid() && file.get() != -ENOENT && file.get() != -EINVAL) {
    Pause(file.get() == -ETIME ? "no answer within DEBUGINFOD_TIMEOUT"
                               : strerror(-file.get()));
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
  if (now - download.reported_at_ns >= 2 * kNanosPerSecond) {
    download.reported_at_ns = now;
    // Until the size is known, `done` may count the library's own polls.
    download.progress(absl::StrCat(
        "debuginfod: fetching symbols for ", download.for_whom,
        total > 0
            ? absl::StrFormat(": %.1f MB of %.1f", done / 1e6, total / 1e6)
            : ""));
  }
  return 0;
}

void Debuginfod::Pause(const std::string& cause) {
  paused_until_ns_ = MonotonicNanos() + kPauseNs;
  warn_(absl::StrCat("debuginfod: ", cause,
                     "; going on without it (check DEBUGINFOD_URLS, and add "
                     "the names later with cairn symbolize)"));
}

}  // namespace cairn
