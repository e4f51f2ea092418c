#ifndef CAIRN_USERSPACE_CAPTURE_TARGET_TARGET_H_
#define CAIRN_USERSPACE_CAPTURE_TARGET_TARGET_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "cairn/settings.h"
#include "userspace/capture/target/named_cgroup.h"

namespace cairn {

// The kernel keeps no more of a task's name.
inline constexpr size_t kLongestTaskName = 15;

// The tasks to record: those that pass every part that is set.
struct Target {
  std::vector<uint32_t> pids;  // And their descendants from now on.
  bool with_children = false;  // Also the descendants that they have already.
  // Of processes, which go by the name of their first thread.
  std::vector<std::string> names;
  std::string cgroup;  // A cgroup v2 folder, with its subtree.
  std::optional<NamedCgroup> named_cgroup;  // In place of `cgroup`.
  std::optional<uint32_t> uid;
  uint32_t launched_pid = 0;  // Our child, left out until it calls exec.
};

// Fills in the settings by which BPF tells the target's tasks from others.
absl::Status SetTargetFilter(const Target& target, cairn_settings& settings);

// The processes that are targets now, or perhaps more.
std::vector<uint32_t> PresentPids(const Target& target);

// Those of `pids` that exist now, apart from this process and its own.
std::vector<uint32_t> DescendantsOf(const std::vector<uint32_t>& pids);

// Of a process or a thread. Empty if it is gone.
std::string ReadTaskName(uint32_t tid);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_TARGET_TARGET_H_
