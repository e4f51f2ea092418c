#include "userspace/profile/profile.h"

namespace cairn {

Profile::Profile() { InternString(""); }

StringId Profile::InternString(absl::string_view bytes) {
  return strings.Insert(bytes, [&] { return String{std::string(bytes)}; })
      .first;
}

void Profile::AddSample(const Sample& sample) {
  const auto [id, is_new] = samples.Insert(sample);
  if (is_new) return;
  Sample& sum = samples.Mutable(id);
  sum.count += sample.count;
  sum.weight += sample.weight;
}

std::optional<absl::string_view> Profile::LabelOf(
    const Thread& thread, const std::string& key) const {
  for (const auto& [own_key, value] : thread.labels) {
    if (text(own_key) == key) return text(value);
  }
  const auto common = info.labels.find(key);
  if (common == info.labels.end()) return std::nullopt;
  return common->second;
}

std::vector<FrameId> Profile::FramesOf(StackId stack) const {
  std::vector<FrameId> path;
  for (; stack != StackId(); stack = stacks[stack].parent) {
    path.push_back(stacks[stack].frame);
  }
  return path;
}

}  // namespace cairn
