#include "userspace/agent/container_names.h"

#include <optional>

namespace cairn {
namespace {

constexpr int64_t kContainerIsNewNs = 15 * kNanosPerSecond;
constexpr int64_t kReadNamesAgainNs = 60 * kNanosPerSecond;
constexpr int64_t kContainerIsIdleNs = 600 * kNanosPerSecond;

std::optional<ContainerKey> ContainerKeyOf(const LabelSet& labels) {
  ContainerKey key = {LabelOr(labels, kPodUidLabel),
                      LabelOr(labels, kContainerIdLabel)};
  return key == ContainerKey() ? std::nullopt : std::optional(std::move(key));
}

}  // namespace

void ContainerNames::Notice(const LabelSet& cgroup) {
  const std::optional<ContainerKey> key = ContainerKeyOf(cgroup);
  if (!key) return;
  const int64_t now = clock_.Now();
  containers_.try_emplace(*key, Container{.first_noticed_ns = now})
      .first->second.last_noticed_ns = now;
}

void ContainerNames::LookUp() {
  const int64_t now = clock_.Now();
  const bool are_all_due = now - last_read_ns_ >= kReadNamesAgainNs;
  if (are_all_due) last_read_ns_ = now;
  ContainerFiles files(folders_);
  for (auto& [key, container] : containers_) {
    LabelSet& names = container.names;
    if (!names.contains(key.id.empty() ? kPodLabel : kContainerLabel) &&
        (are_all_due || now - container.first_noticed_ns < kContainerIsNewNs)) {
      names.merge(files.NamesOf(key));
    }
  }
}

void ContainerNames::AddTo(Profile& profile) const {
  if (containers_.empty()) return;
  // Labels are part of a thread's key, so the table is made anew, in order.
  for (Thread thread : std::exchange(profile.threads, {})) {
    LabelSet labels = LabelsOfThread(profile, thread);
    const auto container =
        containers_.find(ContainerKeyOf(labels).value_or(ContainerKey()));
    if (container != containers_.end()) {
      labels.merge(LabelSet(container->second.names));
      thread.labels.clear();
      for (const auto& [name, value] : labels) {
        thread.labels.emplace_back(profile.InternString(name),
                                   profile.InternString(value));
      }
    }
    profile.threads.Append(std::move(thread));
  }
}

void ContainerNames::ForgetIdle() {
  const int64_t now = clock_.Now();
  std::erase_if(containers_, [&](const auto& entry) {
    return now - entry.second.last_noticed_ns > kContainerIsIdleNs;
  });
}

}  // namespace cairn
