#ifndef CAIRN_USERSPACE_CAPTURE_CALLS_UPROBE_EVENTS_H_
#define CAIRN_USERSPACE_CAPTURE_CALLS_UPROBE_EVENTS_H_

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "userspace/base/unique_fd.h"

namespace cairn {

// Defines uprobes as events in tracefs. Only that kind can be inherited by a
// task's children.
//
// A definition traps nobody until a perf event is opened on it. But it outlasts
// its maker, and keeps its file's mount busy. So in case cairn is killed, a
// child process waits to remove the definitions. Both also remove those that
// other runs have left.
class UprobeEvents {
 public:
  struct Event {
    uint64_t id;  // For OpenUprobeEvent.
    int holder;   // A perf event on it that traps no target, and lasts as this
                  // object does.
  };

  static absl::StatusOr<std::unique_ptr<UprobeEvents>> Open();
  UprobeEvents(const UprobeEvents&) = delete;
  UprobeEvents& operator=(const UprobeEvents&) = delete;
  // The caller's perf events and links should have been closed.
  ~UprobeEvents();

  // One event, which any of these offsets in `file` sets off.
  absl::StatusOr<Event> Define(int file, absl::Span<const uint64_t> offsets,
                               bool at_return);

 private:
  UprobeEvents() = default;

  UniqueFd tracefs_;
  UniqueFd definitions_;
  std::string group_;
  std::vector<UniqueFd> holders_;
  int defined_ = 0;
  pid_t remover_ = -1;
  UniqueFd lifeline_;  // The remover waits for it to close.
};

// Sets that event's breakpoints in the process of thread `tid`, and in those
// that the thread starts from now on. Invalid on failure, with errno set.
UniqueFd OpenUprobeEvent(uint64_t id, uint32_t tid);

// To save time, the kernel swaps the inherited events of related tasks at a
// context switch. One task's exit then takes out the other's breakpoints. From
// Linux 6.12, OpenUprobeEvent can prevent that.
bool MaySwapUprobeEvents();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_CALLS_UPROBE_EVENTS_H_
