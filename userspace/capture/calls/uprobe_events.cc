#include "userspace/capture/calls/uprobe_events.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <random>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "event_users_bpf.skel.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/capture/calls/uprobes.h"
#include "userspace/capture/libbpf_log.h"
#include "userspace/capture/perf/tracepoints.h"

namespace cairn {
namespace {

constexpr char kGroupPrefix[] = "cairn_probes_";

// Opening it with O_TRUNC would remove every tool's probes.
UniqueFd OpenDefinitions(int tracefs) {
  return UniqueFd(
      openat(tracefs, "uprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC));
}

std::string PathInTracefs(int tracefs, absl::string_view name) {
  return absl::StrCat("/proc/self/fd/", tracefs, "/", name);
}

// 0 if there is no such event.
uint64_t IdOfEvent(int tracefs, absl::string_view name) {
  uint64_t id = 0;
  const auto text =
      ReadFile(PathInTracefs(tracefs, absl::StrCat("events/", name, "/id")));
  return text.ok() && absl::SimpleAtoi(*text, &id) ? id : 0;
}

// Opens each event that any run of cairn has defined, on the task `tid`.
std::map<std::string, UniqueFd> OpenAllEvents(int tracefs, uint32_t tid) {
  const std::string listing =
      ReadFile(PathInTracefs(tracefs, "uprobe_events")).value_or("");
  std::map<std::string, UniqueFd> events;
  // Such as "p:GROUP/EVENT /bin/app:0x1234".
  for (const absl::string_view line :
       absl::StrSplit(listing, '\n', absl::SkipEmpty())) {
    const std::string name(
        line.substr(0, line.find(' ')).substr(line.find(':') + 1));
    if (absl::StartsWith(name, kGroupPrefix) && !events.contains(name)) {
      events[name] = OpenUprobeEvent(IdOfEvent(tracefs, name), tid);
    }
  }
  return events;
}

// Closes `holders` on the way. Returns whether an event of `own_group` is still
// in use.
//
// Many kernels, asked to remove an event of several probes that is in use, free
// those probes under their users and then crash. So this opens each event, and
// removes it only if BPF finds that to be its one user. The lock keeps other
// runs from opening it meanwhile.
bool RemoveUnusedEvents(int tracefs, uint32_t tid, const std::string& own_group,
                        std::vector<UniqueFd> holders = {}) {
  const UniqueFd definitions = OpenDefinitions(tracefs);
  if (TEMP_FAILURE_RETRY(flock(definitions.get(), LOCK_EX)) != 0) return false;
  std::map<std::string, UniqueFd> events = OpenAllEvents(tracefs, tid);
  // Only now, since it is slow to close an event's last user.
  holders.clear();
  if (events.empty()) return false;
  const std::unique_ptr<event_users_bpf, decltype(&event_users_bpf__destroy)>
      counter(event_users_bpf__open_and_load(), event_users_bpf__destroy);
  if (counter == nullptr) return false;
  bool is_in_use = false;
  for (auto& [name, event] : events) {
    if (!event.valid()) continue;
    const uint64_t descriptor = event.get();
    bpf_test_run_opts users{.sz = sizeof(users),
                            .ctx_in = &descriptor,
                            .ctx_size_in = sizeof(descriptor)};
    bpf_prog_test_run_opts(bpf_program__fd(counter->progs.cairn_users), &users);
    event.Reset();
    if (users.retval == 1)
      WriteAll(definitions.get(), absl::StrCat("-:", name, "\n")).IgnoreError();
    is_in_use |= users.retval > 1 && absl::StartsWith(name, own_group);
  }
  return is_in_use;
}

[[noreturn]] void RunRemover(int lifeline, int tracefs,
                             const std::string& group) {
  // What ends cairn by its name, its terminal or its group must spare this.
  prctl(PR_SET_NAME, "probe-remover");
  setsid();
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  const auto [low, high] = std::minmax(lifeline, tracefs);
  for (int fd = 0; fd < high; ++fd) {
    if (fd != low) close(fd);
  }
  close_range(high + 1, ~0U, 0);
  char byte = 0;
  if (read(lifeline, &byte, 1) != 0) _exit(1);
  // The kernel may still be closing the events of a cairn that was killed.
  constexpr int kMostTries = 300;
  for (int i = 0;
       i < kMostTries && RemoveUnusedEvents(tracefs, /*tid=*/0, group); ++i) {
    usleep(50'000);
  }
  _exit(0);
}

// It is never enabled: breakpoints and their BPF program need it only to exist.
UniqueFd OpenInherited(uint32_t type, uint64_t config, uint32_t tid,
                       bool prevents_swaps) {
  perf_event_attr attributes{};
  attributes.size = sizeof(attributes);
  attributes.type = type;
  attributes.config = config;
  attributes.disabled = 1;
  attributes.inherit = 1;
  if (prevents_swaps)
    attributes.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
  return UniqueFd(syscall(SYS_perf_event_open, &attributes, tid, /*cpu=*/-1,
                          /*group_fd=*/-1, PERF_FLAG_FD_CLOEXEC));
}

}  // namespace

absl::StatusOr<std::unique_ptr<UprobeEvents>> UprobeEvents::Open() {
  SetUpLibbpfLog();
  std::unique_ptr<UprobeEvents> events(new UprobeEvents);
  ASSIGN_OR_RETURN(events->tracefs_, OpenTracefs(W_OK));
  events->definitions_ = OpenDefinitions(events->tracefs_.get());
  if (!events->definitions_.valid()) {
    return ErrnoError(errno == ENOENT
                          ? "the kernel needs CONFIG_UPROBE_EVENTS"
                          : "cannot write to uprobe_events in tracefs");
  }
  // A run in another PID namespace may have our PID.
  events->group_ = absl::StrFormat("%s%d_%08x", kGroupPrefix, getpid(),
                                   std::random_device()());
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return ErrnoError("pipe");
  const UniqueFd theirs(ends[0]);
  events->lifeline_.Reset(ends[1]);
  events->remover_ = fork();
  if (events->remover_ < 0) return ErrnoError("fork");
  if (events->remover_ == 0)
    RunRemover(theirs.get(), events->tracefs_.get(), events->group_);
  return events;
}

UprobeEvents::~UprobeEvents() {
  if (remover_ <= 0) return;
  RemoveUnusedEvents(tracefs_.get(), remover_, group_, std::move(holders_));
  lifeline_.Reset();
  TEMP_FAILURE_RETRY(waitpid(remover_, nullptr, 0));
}

absl::StatusOr<UprobeEvents::Event> UprobeEvents::Define(
    int file, absl::Span<const uint64_t> offsets, bool at_return) {
  flock(definitions_.get(), LOCK_SH);
  const absl::Cleanup unlock = [&] { flock(definitions_.get(), LOCK_UN); };
  const std::string name = absl::StrCat(group_, "/e", defined_++);
  for (const uint64_t offset : offsets) {
    RETURN_IF_ERROR(WithContext(
        WriteAll(definitions_.get(),
                 absl::StrFormat("%c:%s /proc/self/fd/%d:%#x\n",
                                 at_return ? 'r' : 'p', name, file, offset)),
        "cannot define a uprobe"));
  }
  const uint64_t id = IdOfEvent(tracefs_.get(), name);
  UniqueFd holder = OpenUprobeEvent(id, remover_);
  if (!holder.valid()) return UprobeError();
  return Event{id, holders_.emplace_back(std::move(holder)).get()};
}

UniqueFd OpenUprobeEvent(uint64_t id, uint32_t tid) {
  return OpenInherited(PERF_TYPE_TRACEPOINT, id, tid, !MaySwapUprobeEvents());
}

bool MaySwapUprobeEvents() {
  static const bool kMaySwap =
      !OpenInherited(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, /*tid=*/0,
                     /*prevents_swaps=*/true)
           .valid();
  return kMaySwap;
}

}  // namespace cairn
