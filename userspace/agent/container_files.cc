#include "userspace/agent/container_files.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
#include "userspace/base/file.h"

namespace cairn {
namespace {

// NAMESPACE_POD_UID. No Kubernetes name has an underscore.
constexpr LazyRE2 kPodLogFolder = {"([^_]+)_([^_]+)_([^_]+)"};
// POD_NAMESPACE_CONTAINER-ID.log. To fit 255 bytes, the kubelet cuts off what
// comes before ".log". Less than four digits would not tell a pod's containers
// apart.
constexpr LazyRE2 kContainerLogLink = {
    R"(([^_]+)_([^_]+)_([^_]+)-([0-9a-f]{4,64})\.log)"};
constexpr size_t kLargestEngineFile = 16 << 20;

std::vector<std::string> FileNamesIn(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

nlohmann::json ReadEngineFile(const std::string& path) {
  const absl::StatusOr<UniqueFd> file = OpenRegularFile(path);
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (!file.ok() || error || size > kLargestEngineFile) return {};
  return nlohmann::json::parse(ReadAt(file->get(), 0, size), nullptr,
                               /*allow_exceptions=*/false);
}

std::string JsonTextAt(const nlohmann::json& value, const char* pointer) {
  const nlohmann::json::json_pointer place(pointer);
  return value.contains(place) && value[place].is_string()
             ? value[place].get<std::string>()
             : "";
}

// Each storage driver has a folder. Its second list is for `podman run --rm`.
std::map<std::string, std::string> ReadPodmanNames(const std::string& storage) {
  std::map<std::string, std::string> names;
  for (const std::string& folder : FileNamesIn(storage)) {
    if (!folder.ends_with("-containers")) continue;
    for (const char* list : {"containers.json", "volatile-containers.json"}) {
      for (const nlohmann::json& container :
           ReadEngineFile(absl::StrCat(storage, "/", folder, "/", list))) {
        names[JsonTextAt(container, "/id")] = JsonTextAt(container, "/names/0");
      }
    }
  }
  return names;
}

}  // namespace

LabelSet ContainerFiles::NamesOf(const ContainerKey& key) {
  LabelSet names = KubernetesNamesOf(key);
  // An engine's name for a container in a pod is not the one that people know.
  if (!names.empty() || !key.pod_uid.empty()) return names;
  const std::string name = EngineNameOf(key.id);
  if (!name.empty()) names[kContainerLabel] = name;
  return names;
}

ContainerFiles::PodLogs ContainerFiles::ReadPodLogs() const {
  PodLogs logs;
  for (const std::string& name : FileNamesIn(folders_.pod_logs + "/pods")) {
    if (std::string space, pod, uid;
        RE2::FullMatch(name, *kPodLogFolder, &space, &pod, &uid)) {
      logs.pods[uid] = {{kNamespaceLabel, space}, {kPodLabel, pod}};
    }
  }
  for (const std::string& name :
       FileNamesIn(folders_.pod_logs + "/containers")) {
    if (ContainerLog log; RE2::FullMatch(name, *kContainerLogLink, &log.pod,
                                         &log.space, &log.container, &log.id)) {
      logs.containers.push_back(std::move(log));
    }
  }
  return logs;
}

// A pod's pause container has no log, so it gets only the pod's names.
LabelSet ContainerFiles::KubernetesNamesOf(const ContainerKey& key) {
  if (!pod_logs_) pod_logs_ = ReadPodLogs();
  const auto pod = pod_logs_->pods.find(key.pod_uid);
  LabelSet of_pod = pod == pod_logs_->pods.end() ? LabelSet() : pod->second;
  for (const ContainerLog& log : pod_logs_->containers) {
    if (!key.id.starts_with(log.id)) continue;
    LabelSet names = {{kNamespaceLabel, log.space}, {kPodLabel, log.pod}};
    // The start of an ID is proof only within the pod.
    if (log.id != key.id && names != of_pod) continue;
    names[kContainerLabel] = log.container;
    return names;
  }
  return of_pod;
}

std::string ContainerFiles::EngineNameOf(const std::string& id) {
  const std::string name =
      JsonTextAt(ReadEngineFile(absl::StrCat(folders_.docker, "/containers/",
                                             id, "/config.v2.json")),
                 "/Name");
  if (!name.empty()) return std::string(absl::StripPrefix(name, "/"));
  if (!podman_names_) podman_names_ = ReadPodmanNames(folders_.podman);
  return (*podman_names_)[id];
}

}  // namespace cairn
