#ifndef CAIRN_USERSPACE_PROFILE_STACK_TABLE_H_
#define CAIRN_USERSPACE_PROFILE_STACK_TABLE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/profile/entities.h"
#include "userspace/profile/intern_table.h"

namespace cairn {

// The InternTable for stacks, which are the largest table by far. A stack is a
// frame and its parent, the stack of its caller. The new frames of a sample
// arrive one after another, so most stacks lie just after their parent and are
// found there. Only those that branch off an older stack need a place in the
// hash map.
template <>
class InternTable<StackId, Stack> {
 public:
  // The stack's number, and whether it is new. Its parent is in the table.
  std::pair<StackId, bool> Insert(Stack stack) {
    if (indexed_ < size()) Reindex();
    const StackId fresh(size());
    const StackId after_parent = stack.parent + 1;
    if (after_parent != fresh) {
      if ((*this)[after_parent].key() == stack.key()) {
        return {after_parent, false};
      }
      const auto [branch, is_new] =
          branches_.try_emplace(std::pair(stack.parent, stack.frame), fresh);
      if (!is_new) return {branch->second, false};
    }
    stacks_.push_back(stack);
    ++indexed_;
    return {fresh, true};
  }
  StackId Intern(Stack stack) { return Insert(stack).first; }
  // Adds a stack that is taken to be new. A table that is filled so, and only
  // read afterwards, never builds its hash map.
  void Append(Stack stack) { stacks_.push_back(stack); }

  // References hold until the next insertion.
  const Stack& operator[](StackId id) const { return stacks_[id.value()]; }

  uint32_t size() const { return stacks_.size(); }
  auto begin() const { return stacks_.begin(); }
  auto end() const { return stacks_.end(); }

 private:
  void Reindex() {
    for (; indexed_ < size(); ++indexed_) {
      const Stack& stack = stacks_[indexed_];
      if (stack.parent + 1 == StackId(indexed_)) continue;
      branches_.try_emplace(std::pair(stack.parent, stack.frame), indexed_);
    }
  }

  // The empty stack comes first. It has no frame, so it gets an id that none
  // has.
  std::vector<Stack> stacks_ = {{StackId(), FrameId(UINT32_MAX)}};
  absl::flat_hash_map<std::pair<StackId, FrameId>, StackId> branches_;
  uint32_t indexed_ = 1;  // How many of the stacks `branches_` covers.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_STACK_TABLE_H_
