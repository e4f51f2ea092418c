#include "userspace/cli/capture_flags.h"

#include <bit>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

constexpr double kLongestRunSeconds = 1e9;
constexpr int64_t kLargestRingMebibytes = 1024;
// The kernel's timers fire at most every 10 microseconds.
constexpr int64_t kHighestFrequency = 100'000;

absl::StatusOr<std::vector<uint32_t>> ParsePids(
    const std::vector<std::string>& lists) {
  std::vector<uint32_t> pids;
  for (const std::string& list : lists) {
    // pgrep and pidof put white space between them.
    const std::vector<absl::string_view> words =
        absl::StrSplit(list, absl::ByAnyChar(", \t\n"), absl::SkipEmpty());
    if (words.empty()) {
      return UsageError(
          "-p got no PID; if pgrep found none, --comm NAME waits for one");
    }
    for (const absl::string_view word : words) {
      int32_t pid = 0;
      if (!absl::SimpleAtoi(word, &pid) || pid <= 0) {
        return UsageError(
            absl::StrCat("-p: '", word, "' is not a PID; --comm takes a name"));
      }
      pids.push_back(pid);
    }
  }
  return pids;
}

absl::Status SetTarget(const TargetFlags& flags, SessionOptions& options) {
  if (flags.CountGiven() > 1) {
    return UsageError(
        "give only one of -a, -p, --comm, --unit, --container and --cgroup");
  }
  if (flags.with_children && flags.pid_lists.empty()) {
    return UsageError("--children needs -p, whose descendants it adds");
  }
  if (flags.cgroup == "") return UsageError("--cgroup needs a folder");
  if (flags.unit == "") return UsageError("--unit needs a unit's name");
  if (flags.container == "") return UsageError("--container needs an ID");
  options.whole_system = flags.whole_system;
  ASSIGN_OR_RETURN(options.pids, ParsePids(flags.pid_lists));
  options.with_children = flags.with_children;
  for (const std::string& list : flags.name_lists) {
    for (const absl::string_view name : absl::StrSplit(list, ',')) {
      if (name.empty()) return UsageError("--comm takes no empty name");
      options.process_names.emplace_back(name);
    }
  }
  options.cgroup = flags.cgroup.value_or("");
  options.unit = flags.unit.value_or("");
  options.container = flags.container.value_or("");
  return absl::OkStatus();
}

absl::Status SetStackOptions(const CaptureFlags& flags,
                             CaptureOptions& capture) {
  const std::string unwind = flags.unwind.value_or("auto");
  if (unwind != "auto" && unwind != "fp") {
    return UsageError("--unwind takes auto or fp, not '" + unwind + "'");
  }
  capture.use_unwind_rules = unwind == "auto";
  capture.walk_runtimes = !flags.no_runtimes;
  if (flags.max_depth) {
    if (*flags.max_depth < 1 || *flags.max_depth > CAIRN_MAX_USER_FRAMES) {
      return UsageError(absl::StrCat("--max-depth must be from 1 to ",
                                     CAIRN_MAX_USER_FRAMES));
    }
    capture.max_depth = *flags.max_depth;
  }
  if (flags.ring_mebibytes) {
    if (*flags.ring_mebibytes < 1 ||
        *flags.ring_mebibytes > kLargestRingMebibytes) {
      return UsageError(absl::StrCat("--ring-size must be from 1 to ",
                                     kLargestRingMebibytes));
    }
    capture.ring_size = std::bit_ceil<uint64_t>(*flags.ring_mebibytes) << 20;
  }
  return absl::OkStatus();
}

}  // namespace

void CaptureFlags::DeclareTarget(Flags& flags) {
  flags.Option("-a,--all-cpus", "", &target.whole_system, "The whole system");
  flags.Option("-p,--pid", "PID[,PID]", &target.pid_lists,
               "These processes, and those they start");
  flags.Option("--children", "", &target.with_children,
               "With -p: also the descendants that they have already");
  flags.Option("--comm", "NAME[,NAME]", &target.name_lists,
               "Processes of these names, now or later");
  flags.Option("--unit", "UNIT", &target.unit,
               "This systemd unit, such as nginx or user.slice");
  flags.Option("--container", "ID", &target.container,
               "The container whose ID begins so");
  flags.Option("--cgroup", "PATH", &target.cgroup,
               "This cgroup v2 folder and all below it");
}

void CaptureFlags::DeclareRun(Flags& flags) {
  flags.Option("-d,--duration", "SECONDS", &seconds, "Stop after this long");
  flags.Option("--user", "NAME", &user,
               "Only this user's tasks; a command is run as this user");
  flags.CommandToLaunch(&command);
}

void CaptureFlags::DeclareStacks(Flags& flags) {
  flags.Option("--max-depth", "N", &max_depth,
               "The most user frames in a stack (default 1024)");
  flags.Option("--unwind", "auto|fp", &unwind,
               "Use unwind tables (auto, the default) or frame pointers alone");
  flags.Option("--no-runtimes", "", &no_runtimes,
               "Native frames only; read no language runtime's memory");
  flags.Option("--ring-size", "MIB", &ring_mebibytes,
               "The kernel's buffer for samples; raise it if some are lost");
}

absl::StatusOr<SessionOptions> CaptureFlags::ToOptions() const {
  SessionOptions options{.command = command};
  RETURN_IF_ERROR(SetTarget(target, options));
  if (seconds) {
    if (!(*seconds > 0 && *seconds < kLongestRunSeconds)) {
      return UsageError("-d takes a number of seconds above 0");
    }
    options.duration_ns = static_cast<int64_t>(*seconds * kNanosPerSecond);
  }
  options.capture.warn = PrintWarning;
  RETURN_IF_ERROR(SetStackOptions(*this, options.capture));
  if (user) {
    ASSIGN_OR_RETURN(options.user, FindUser(*user));
  }
  return options;
}

absl::StatusOr<uint64_t> ToFrequency(int64_t hertz) {
  if (hertz < 1 || hertz > kHighestFrequency) {
    return UsageError(absl::StrCat("-F must be from 1 to ", kHighestFrequency));
  }
  return hertz;
}

}  // namespace cairn
