#ifndef CAIRN_USERSPACE_BASE_PROC_VIEW_H_
#define CAIRN_USERSPACE_BASE_PROC_VIEW_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "userspace/base/clock.h"

namespace cairn {

// What a recording can see of other processes: their files in /proc, whether
// they are alive, and their memory. This class looks at the running system. A
// replay names a folder of fixture files, and overrides the rest.
class ProcView {
 public:
  static const ProcView& System();
  // `root` is the folder that holds proc/ and sys/; "" for the real ones.
  explicit ProcView(std::string root) : root_(std::move(root)) {}
  virtual ~ProcView() = default;

  const std::string& root() const { return root_; }
  // Such as "/proc/123/maps".
  std::string PathOf(uint32_t tid, absl::string_view name) const;

  virtual bool HasTask(uint32_t tid) const;
  // How many of the bytes could be read: 0 if nothing is mapped there, and
  // nothing if the task is gone or may not be read.
  virtual std::optional<size_t> ReadMemory(uint32_t tid, uint64_t address,
                                           void* to, size_t size) const;

 private:
  std::string root_;
};

// The machine that is recorded, apart from its samples. Copy it freely; what it
// refers to outlives the recording.
struct Host {
  const Clock& clock = Clock::System();
  const ProcView& proc = ProcView::System();
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_PROC_VIEW_H_
