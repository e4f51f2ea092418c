#ifndef CAIRN_USERSPACE_AGENT_LABELS_H_
#define CAIRN_USERSPACE_AGENT_LABELS_H_

#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace cairn {

using LabelSet = std::map<std::string, std::string>;

inline constexpr char kHostLabel[] = "host";
inline constexpr char kServiceLabel[] = "service_name";
inline constexpr char kUnitLabel[] = "systemd_unit";

// Pyroscope's limits. Of its 30 labels to a series, the rest are left to the
// agent and the server.
inline constexpr size_t kMostUserLabels = 16;
inline constexpr size_t kLongestLabelName = 1024;
inline constexpr size_t kLongestLabelValue = 2048;

// "KEY=VALUE", if every store takes such a label.
absl::StatusOr<std::pair<std::string, std::string>> ParseLabel(
    absl::string_view text);

// "cgroup", and "systemd_unit", "container_id" and "pod_uid" where the path has
// them. Of nested ones, the innermost counts.
LabelSet LabelsOfCgroup(const std::string& path);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_LABELS_H_
