#ifndef CAIRN_USERSPACE_BASE_PROC_STATUS_H_
#define CAIRN_USERSPACE_BASE_PROC_STATUS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/base/proc_view.h"

namespace cairn {

// A task's /proc/TID/status, read once.
class ProcStatus {
 public:
  ProcStatus(const ProcView& proc, uint32_t tid);

  // The numbers on a line such as "Uid". None if the task was gone.
  std::vector<uint32_t> Numbers(absl::string_view key) const;

 private:
  std::string text_;
};

// The entries of a folder such as /proc whose names are numbers.
std::vector<uint32_t> NumberedEntries(const std::string& folder);

// The numbers in a task's `stat` file in /proc, indexed as in proc(5). Other
// fields are 0, and there are none if the task is gone.
std::vector<uint64_t> ReadStatFields(const std::string& path);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_PROC_STATUS_H_
