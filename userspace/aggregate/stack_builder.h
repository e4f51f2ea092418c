#ifndef CAIRN_USERSPACE_AGGREGATE_STACK_BUILDER_H_
#define CAIRN_USERSPACE_AGGREGATE_STACK_BUILDER_H_

#include <cstdint>
#include <vector>

#include "absl/hash/hash.h"
#include "userspace/profile/profile.h"

namespace cairn {

// Interns one stack after another into a profile, each given from its leaf.
//
// To look up each frame in the profile's tables costs several cache misses, and
// most of a sample's frames repeat an earlier sample's. So this keeps a cache
// from the hash of a whole path to its stack, and looks up only the frames past
// the longest path that it finds there. The hash has 64 bits and a seed that
// differs in each run, so two paths are not mistaken for each other.
class StackBuilder {
 public:
  void Add(ModuleId module, FileOffset offset, bool is_return_address) {
    Add({module, is_return_address ? Kind::kReturn : Kind::kExact,
         offset.value()});
  }
  void Add(FrameId frame) { Add({ModuleId(), Kind::kInterned, frame.value()}); }

  // The stack of the frames since the last call. `profile` is the same each
  // time.
  StackId Finish(Profile& profile);

 private:
  enum class Kind : uint32_t { kExact, kReturn, kInterned };
  struct Step {
    ModuleId module;
    Kind kind;
    uint64_t value;
    uint64_t path_hash = 0;  // From the root to here.
  };
  struct Known {
    uint64_t path_hash = 0;
    StackId stack;
  };

  void Add(Step step) {
    // Field by field: a copy of the whole would wait for those stores.
    Step& added = path_.emplace_back();
    added.module = step.module;
    added.kind = step.kind;
    added.value = step.value;
  }
  void HashPath();
  Known& SlotOf(const Step& step) {
    return known_[step.path_hash & (known_.size() - 1)];
  }

  uint64_t seed_ = absl::HashOf(0) | uint64_t{1} << 63;
  std::vector<Step> path_;
  std::vector<Known> known_ = std::vector<Known>(1 << 10);
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGGREGATE_STACK_BUILDER_H_
