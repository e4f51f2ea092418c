#ifndef CAIRN_USERSPACE_AGENT_CONTAINER_FILES_H_
#define CAIRN_USERSPACE_AGENT_CONTAINER_FILES_H_

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "userspace/agent/labels.h"

namespace cairn {

struct ContainerFolders {
  std::string pod_logs = "/var/log";  // Holds pods/ and containers/.
  std::string docker = "/var/lib/docker";
  std::string podman = "/var/lib/containers/storage";
};

// What a cgroup's path says of a container. Either may be empty.
struct ContainerKey {
  std::string pod_uid;
  std::string id;

  auto operator<=>(const ContainerKey&) const = default;
};

// One reading of the files in which the kubelet, Docker and Podman keep their
// containers' names, so that no API or socket is needed. Each list is read when
// it is first needed. A file that is missing or makes no sense gives no name.
class ContainerFiles {
 public:
  explicit ContainerFiles(ContainerFolders folders)
      : folders_(std::move(folders)) {}

  // "namespace", "pod" and "container", as far as they are found.
  LabelSet NamesOf(const ContainerKey& key);

 private:
  struct ContainerLog {
    std::string space;
    std::string pod;
    std::string container;
    std::string id;  // Only its start, if the file's name was cut.
  };
  struct PodLogs {
    std::map<std::string, LabelSet> pods;  // By UID.
    std::vector<ContainerLog> containers;
  };

  PodLogs ReadPodLogs() const;
  LabelSet KubernetesNamesOf(const ContainerKey& key);
  std::string EngineNameOf(const std::string& id);

  ContainerFolders folders_;
  std::optional<PodLogs> pod_logs_;
  std::optional<std::map<std::string, std::string>> podman_names_;  // By ID.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_CONTAINER_FILES_H_
