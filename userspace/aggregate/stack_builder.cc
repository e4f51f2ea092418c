#include "userspace/aggregate/stack_builder.h"

#include "absl/numeric/int128.h"

namespace cairn {

// One wide multiplication mixes a whole frame; Abseil's hash takes several.
void StackBuilder::HashPath() {
  uint64_t hash = ~seed_;
  for (size_t i = path_.size(); i-- > 0;) {
    Step& step = path_[i];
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
  size_t fresh = 0;
  while (fresh < path_.size() &&
         SlotOf(path_[fresh]).path_hash != path_[fresh].path_hash) {
    ++fresh;
  }
  StackId stack =
      fresh == path_.size() ? StackId() : SlotOf(path_[fresh]).stack;
  while (fresh-- > 0) {
    const Step& step = path_[fresh];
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
