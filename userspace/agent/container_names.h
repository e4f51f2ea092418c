#ifndef CAIRN_USERSPACE_AGENT_CONTAINER_NAMES_H_
#define CAIRN_USERSPACE_AGENT_CONTAINER_NAMES_H_

#include <cstdint>
#include <map>
#include <utility>

#include "userspace/agent/container_files.h"
#include "userspace/agent/labels.h"
#include "userspace/base/clock.h"
#include "userspace/profile/profile.h"

namespace cairn {

// Remembers the names of the containers that are sampled, and adds them to each
// profile as it closes. A name is on disk only for a while: the kubelet writes
// it after the container has started, and `docker run --rm` removes it at once.
// So it is looked for from the first sample on, and kept. Not thread-safe.
class ContainerNames {
 public:
  explicit ContainerNames(ContainerFolders folders,
                          const Clock& clock = Clock::System())
      : folders_(std::move(folders)), clock_(clock) {}

  // Says that a cgroup with these labels was sampled. It reads no file.
  void Notice(const LabelSet& cgroup);
  // Reads the files if a new container lacks its name. Some never get one, so
  // for older containers it reads only once a minute. Call it every second.
  void LookUp();
  // Adds "namespace", "pod" and "container" to the threads' labels.
  void AddTo(Profile& profile) const;
  // Call it only between profiles.
  void ForgetIdle();

 private:
  struct Container {
    LabelSet names;
    int64_t first_noticed_ns = 0;
    int64_t last_noticed_ns = 0;
  };

  const ContainerFolders folders_;
  const Clock& clock_;
  std::map<ContainerKey, Container> containers_;
  int64_t last_read_ns_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_CONTAINER_NAMES_H_
