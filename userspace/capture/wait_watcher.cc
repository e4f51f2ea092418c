#include "userspace/capture/wait_watcher.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/clock.h"
#include "userspace/base/errors.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/bpf_programs.h"
#include "userspace/capture/skeleton.h"

namespace cairn {
namespace {

// Their records fit in a quarter of the smallest ring.
constexpr size_t kThreadsPerDrain = 32;
// Scans grow rarer if they would take more than this part of a CPU.
constexpr int64_t kTimePerScanTime = 100;

struct WaitProgram {
  bpf_program* program;
  bpf_link** link;
};

std::array<WaitProgram, 5> WaitPrograms(cairn_bpf& object) {
  return {{{object.progs.cairn_first_wait, &object.links.cairn_first_wait},
           {object.progs.cairn_waking, &object.links.cairn_waking},
           {object.progs.cairn_wakeup, &object.links.cairn_wakeup},
           {object.progs.cairn_switch, &object.links.cairn_switch},
           {object.progs.cairn_scan_waits, &object.links.cairn_scan_waits}}};
}

}  // namespace

void WaitWatcher::Configure(cairn_bpf& object, const cairn_settings& settings,
                            bool wanted) {
  for (const WaitProgram& entry : WaitPrograms(object)) {
    bpf_program__set_autoload(entry.program, wanted);
  }
  bpf_program__set_autoload(object.progs.cairn_waking, settings.finds_wakers);
  bpf_map__set_autocreate(object.maps.waker_stacks, settings.finds_wakers);
  bpf_map__set_autocreate(object.maps.wait_states, wanted);
  if (!wanted) return;
  SizeScratch(object.maps.switch_scratch, settings, sizeof(cairn_wait));
  SizeScratch(object.maps.scan_scratch, settings, sizeof(cairn_sleeper));
  bpf_map__set_max_entries(object.maps.scan_scratch, 1);
}

absl::StatusOr<WaitWatcher> WaitWatcher::Attach(
    cairn_bpf& object, uint64_t threshold_ns,
    const std::optional<cairn_waker_landmarks>& wakers) {
  if (wakers) object.bss->waker_landmarks = *wakers;
  object.bss->wait_control = {.start_ns = UINT64_MAX,
                              .stop_ns = UINT64_MAX,
                              .threshold_ns = threshold_ns};
  for (const auto& [program, link] : WaitPrograms(object)) {
    if (!bpf_program__autoload(program)) continue;
    *link = bpf_program__attach(program);
    if (*link == nullptr) {
      return ErrnoError(absl::StrCat("cannot attach to ",
                                     bpf_program__section_name(program)));
    }
  }
  return WaitWatcher(object);
}

absl::Status WaitWatcher::Scan(Drain drain) {
  const int64_t cpu_before_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID);
  const bool is_first =
      std::exchange(next_scan_ns_, MonotonicNanos() + CAIRN_WAIT_PIECE_NS) == 0;
  const UniqueFd scan(
      bpf_iter_create(bpf_link__fd(object_->links.cairn_scan_waits)));
  if (!scan.valid()) return ErrnoError("cannot list the sleeping threads");
  char marks[kThreadsPerDrain];
  while (const ssize_t count = read(scan.get(), marks, sizeof(marks))) {
    if (count < 0 && errno != EAGAIN) {
      return ErrnoError("cannot list the sleeping threads");
    }
    drain();
  }
  // The first scan walks every stack, and says nothing of the next one's cost.
  if (is_first) return absl::OkStatus();
  const int64_t cost_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
  next_scan_ns_ =
      std::max(next_scan_ns_, MonotonicNanos() + cost_ns * kTimePerScanTime);
  return absl::OkStatus();
}

absl::Status WaitWatcher::ScanIfDue(Drain drain) {
  return MonotonicNanos() >= next_scan_ns_ ? Scan(drain) : absl::OkStatus();
}

void WaitWatcher::Start(int64_t start_ns) {
  object_->bss->wait_control.start_ns = start_ns;
}

absl::Status WaitWatcher::Stop(int64_t stop_ns, Drain drain) {
  object_->bss->wait_control.stop_ns = stop_ns;
  drain();
  // The second reports the waits whose stacks the first had to fetch.
  absl::Status scanned = Scan(drain);
  scanned.Update(Scan(drain));
  for (const WaitProgram& entry : WaitPrograms(*object_)) {
    bpf_link__destroy(std::exchange(*entry.link, nullptr));
  }
  return scanned;
}

}  // namespace cairn
