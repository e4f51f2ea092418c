#include "userspace/recorder/waker_landmarks.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "userspace/modules/kernel/kernel_files.h"

namespace cairn {
namespace {

// Every handler and softirq is called through a function whose name starts with
// one of these: on any machine, on x86-64, under Xen and on arm64.
constexpr absl::string_view kInterruptEntries[] = {
    "__do_softirq",     "handle_softirqs",    "sysvec_",
    "common_interrupt", "spurious_interrupt", "xen_pv_evtchn_do_upcall",
    "el0_interrupt",    "el1_interrupt"};

}  // namespace

absl::StatusOr<cairn_waker_landmarks> FindWakerLandmarks(
    const std::string& root) {
  cairn_waker_landmarks found{};
  std::vector<cairn_kernel_code*> unended;
  // The core kernel comes first, by address.
  ReadKallsyms(root, [&](const KallsymsLine& line) {
    if (line.address == 0 || (line.type != 't' && line.type != 'T'))
      return line.module.empty();
    std::erase_if(unended, [&](cairn_kernel_code* code) {
      code->size = line.address - code->start;
      return code->size != 0;
    });
    const auto is_entry = [&](absl::string_view start) {
      return absl::StartsWith(line.name, start);
    };
    if (line.name == "try_to_wake_up") {
      unended.push_back(&(found.wake_up = {line.address}));
    } else if (line.name == "process_backlog") {
      unended.push_back(&(found.backlog = {line.address}));
    } else if (line.name == "__dev_queue_xmit") {
      unended.push_back(&(found.transmit = {line.address}));
    } else if (std::ranges::any_of(kInterruptEntries, is_entry) &&
               found.interrupt_entry_count < CAIRN_MOST_INTERRUPT_ENTRIES) {
      unended.push_back(
          &(found.interrupt_entries[found.interrupt_entry_count++] = {
                line.address}));
    }
    return line.module.empty();
  });
  if (found.interrupt_entry_count == 0) {
    return absl::FailedPreconditionError(
        "--wakers needs the addresses in /proc/kallsyms to tell an interrupt "
        "from a "
        "task, and they are hidden; see 'cairn doctor'");
  }
  return found;
}

}  // namespace cairn
