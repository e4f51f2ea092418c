#include "userspace/agent/push/series_labels.h"

#include "re2/re2.h"
#include "userspace/base/text.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace {

// systemd calls the instance that serves a connection by a counter, and then
// the two addresses, or the peer's PID and UID, or "unknown".
constexpr LazyRE2 kConnectionInstance = {
    R"(@\d+-(?:[^/]*:\d+|[\d_-]+|(?:\d+-)?unknown)\.service)"};
constexpr LazyRE2 kServiceUnit = {R"(([^@]+)(?:@.*)?\.service)"};

std::string ServiceNameOf(const LabelSet& labels) {
  if (labels.contains(kContainerLabel)) return labels.at(kContainerLabel);
  const std::string unit = LabelOr(labels, kUnitLabel);
  // "user@1000.service" holds all of a user's programs, and the unit around a
  // container may be its engine's.
  if (std::string service; RE2::FullMatch(unit, *kServiceUnit, &service) &&
                           !unit.starts_with("user@") &&
                           !labels.contains(kContainerIdLabel)) {
    return service;
  }
  return labels.at(kProcessLabel);
}

}  // namespace

LabelSet SeriesLabels(const Profile& profile, const Thread& thread) {
  LabelSet labels = LabelsOfThread(profile, thread);
  const std::string process = NameOfTask(profile, thread.process_name);
  // Kernel workers come and go under ever new names.
  labels[kProcessLabel] = process.starts_with("kworker/") ? "kworker" : process;
  for (auto& [name, value] : labels) {
    if (name != kCgroupLabel && name != kUnitLabel) continue;
    RE2::GlobalReplace(&value, *kConnectionInstance, "@.service");
  }
  labels[kServiceLabel] = ServiceNameOf(labels);
  for (const auto& [name, value] : profile.info.labels) labels[name] = value;
  for (auto& [name, value] : labels) {
    value = ValidTextWithin(value, kLongestLabelValue);
  }
  return labels;
}

std::string ValidTextWithin(absl::string_view bytes, size_t limit) {
  std::string text = ToValidUtf8(bytes);
  if (text.size() <= limit) return text;
  while ((text[limit] & 0xc0) == 0x80) --limit;
  text.resize(limit);
  return text;
}

}  // namespace cairn
