#ifndef CAIRN_USERSPACE_AGENT_LABELS_H_
#define CAIRN_USERSPACE_AGENT_LABELS_H_

#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/profile/profile.h"

namespace cairn {

using LabelSet = std::map<std::string, std::string>;

inline constexpr char kProfileTypeLabel[] = "__name__";
inline constexpr char kHostLabel[] = "host";
inline constexpr char kServiceLabel[] = "service_name";
inline constexpr char kProcessLabel[] = "process";
// From a cgroup's path.
inline constexpr char kCgroupLabel[] = "cgroup";
inline constexpr char kUnitLabel[] = "systemd_unit";
inline constexpr char kContainerIdLabel[] = "container_id";
inline constexpr char kPodUidLabel[] = "pod_uid";
// From the kubelet's or a container engine's files.
inline constexpr char kNamespaceLabel[] = "namespace";
inline constexpr char kPodLabel[] = "pod";
inline constexpr char kContainerLabel[] = "container";

// Pyroscope's limits. Of its 30 labels to a series, the agent sets up to 11:
// those above.
inline constexpr size_t kMostUserLabels = 16;
inline constexpr size_t kLongestLabelName = 1024;
inline constexpr size_t kLongestLabelValue = 2048;

// "KEY=VALUE", if every store takes such a label.
absl::StatusOr<std::pair<std::string, std::string>> ParseLabel(
    absl::string_view text);

// "cgroup", and "systemd_unit", "container_id" and "pod_uid" where the path has
// them. Of nested ones, the innermost counts.
LabelSet LabelsOfCgroup(const std::string& path);

LabelSet LabelsOfThread(const Profile& profile, const Thread& thread);

// The label's value, or else "".
std::string LabelOr(const LabelSet& labels, const std::string& name);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_LABELS_H_
