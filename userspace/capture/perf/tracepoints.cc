#include "userspace/capture/perf/tracepoints.h"

#include <fcntl.h>
#include <sys/mount.h>

#include <filesystem>
#include <set>
#include <string>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/similar_names.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/readiness.h"

namespace cairn {
namespace {

namespace fs = std::filesystem;

std::set<std::string> AllTracepoints(const fs::path& events) {
  std::set<std::string> names;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(events, error), end; entry != end;
       entry.increment(error)) {
    if (entry.depth() == 0) continue;
    entry.disable_recursion_pending();
    if (!entry->is_directory(error)) continue;
    const fs::path& path = entry->path();
    names.insert(absl::StrCat(path.parent_path().filename().native(), ":",
                              path.filename().native()));
  }
  return names;
}

}  // namespace

absl::StatusOr<UniqueFd> OpenTracefs(int access) {
  UniqueFd tracefs(open("/sys/kernel/tracing", O_DIRECTORY | O_CLOEXEC));
  if (faccessat(tracefs.get(), "events", access, 0) == 0) return tracefs;
  const UniqueFd maker(fsopen("tracefs", FSOPEN_CLOEXEC));
  if (maker.valid() &&
      fsconfig(maker.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) == 0) {
    tracefs.Reset(fsmount(maker.get(), FSMOUNT_CLOEXEC,
                          access == R_OK ? MOUNT_ATTR_RDONLY : 0));
    if (tracefs.valid()) return tracefs;
  }
  if (errno == ENODEV) {
    return absl::FailedPreconditionError(
        "this kernel has no tracepoints; it needs CONFIG_EVENT_TRACING");
  }
  return absl::PermissionDeniedError(
      "tracepoints are listed in /sys/kernel/tracing, which cannot be used; "
      "mount tracefs there, or " +
      HowToGetCapabilities({"SYS_ADMIN"}));
}

absl::StatusOr<uint64_t> FindTracepoint(absl::string_view name) {
  if (name.find_first_of("*,/") != name.npos) {
    return UsageError(absl::StrCat(
        "-e takes one tracepoint, as SUBSYSTEM:EVENT, not '", name, "'"));
  }
  if (absl::StartsWith(name, "ftrace:")) {
    return UsageError(
        absl::StrCat(name,
                     " is a tracer's own event; -e takes a tracepoint such as "
                     "sched:sched_switch"));
  }
  ASSIGN_OR_RETURN(const UniqueFd tracefs, OpenTracefs(R_OK));
  const fs::path events =
      absl::StrCat("/proc/self/fd/", tracefs.get(), "/events");
  const absl::StatusOr<std::string> text = ReadFile(absl::StrCat(
      events.native(), "/", absl::StrReplaceAll(name, {{":", "/"}}), "/id"));
  if (absl::IsPermissionDenied(text.status())) {
    return absl::PermissionDeniedError(
        "cannot read /sys/kernel/tracing/events; " +
        HowToGetCapabilities({"DAC_READ_SEARCH"}));
  }
  if (uint64_t id = 0; text.ok() && absl::SimpleAtoi(*text, &id)) return id;

  const std::set<std::string> all = AllTracepoints(events);
  std::string guess = DidYouMean(SimilarNames(name, all));
  if (guess.empty()) {
    guess = DidYouMean(SimilarNames(name.substr(name.find(':') + 1), all));
  }
  return UsageError(absl::StrCat(
      "this kernel has no tracepoint '", name, "'",
      guess.empty() ? "; /sys/kernel/tracing/available_events lists them"
                    : guess));
}

}  // namespace cairn
