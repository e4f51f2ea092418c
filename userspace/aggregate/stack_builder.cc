#include "userspace/aggregate/stack_builder.h"

#include "absl/numeric/int128.h"

namespace cairn {

// One wide multiplication mixes a whole frame; Abseil's hash takes several.
void StackBuilder::HashPath() {
  uint64_t hash = ~seed_;
  for (Step& step : path_) {
    const uint64_t tag =
        uint64_t{step.module.value()} << 2 | static_cast<uint32_t>(step.kind);
    const absl::uint128 product =
        absl::uint128(hash ^ step.value) * (seed_ ^ tag);
    step.path_hash = hash =
        absl::Uint128High64(product) ^ absl::Uint128Low64(product);
  }
}

StackId StackBuilder::Finish(Profile& profile) {
  constexpr size_t kLargestCache = 1 << 18;
  if (profile.stacks.size() > known_.size() && known_.size() < kLargestCache) {
    known_.assign(4 * known_.size(), {});
  }
  HashPath();
  size_t depth = path_.size();
  while (depth > 0 &&
         SlotOf(path_[depth - 1]).path_hash != path_[depth - 1].path_hash) {
    --depth;
  }
  StackId stack = depth == 0 ? StackId() : SlotOf(path_[depth - 1]).stack;
  for (; depth < path_.size(); ++depth) {
    const Step& step = path_[depth];
    const FrameId frame =
        step.kind == Kind::kInterned
            ? FrameId(step.value)
            : profile.frames.Intern({step.module, FileOffset(step.value),
                                     step.kind == Kind::kReturn});
    stack = profile.stacks.Intern({stack, frame});
    SlotOf(step) = {step.path_hash, stack};
  }
  path_.clear();
  return stack;
}

}  // namespace cairn
