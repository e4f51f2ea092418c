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

std::vector<FrameId> Profile::FramesOf(StackId stack) const {
  std::vector<FrameId> path;
  for (; stack != StackId(); stack = stacks[stack].parent) {
    path.push_back(stacks[stack].frame);
  }
  return path;
}

}  // namespace cairn
