#ifndef CAIRN_USERSPACE_UNWIND_DERIVE_PATH_SEARCH_H_
#define CAIRN_USERSPACE_UNWIND_DERIVE_PATH_SEARCH_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "userspace/unwind/derive/code_reader.h"
#include "userspace/unwind/derive/machine_state.h"

namespace cairn {

// Runs code symbolically along every path from one instruction, and meets each
// instruction once. The caller takes one Step at a time: an instruction with
// the machine state before it. The search keeps all steps so far, and the edges
// that it has yet to follow.
//
// A "weak link" is an edge that may never be taken. A call is one: if the
// callee never returns, the bytes after it belong to something else. The range
// check of a switch is another: where no value can fail it, compilers let it
// branch to just anywhere. So paths with fewer weak links come first, and a
// result, such as a return that was found, "vouches for" an instruction only if
// the path to the result crossed all of that instruction's weak links.
class PathSearch {
 public:
  struct Step {
    size_t index;
    uint64_t address;
    arch::Instruction instruction;
    MachineState before;
    Step* previous;
    Step* last_call;  // The latest call that the path went past, or null.
    bool is_past_range_check = false;
    // It is in a loop that moves the stack pointer.
    bool sp_varies = false;
    bool is_discarded = false;
  };

  // No path goes on past a call that ends at `code_end`.
  PathSearch(CodeReader& code, uint64_t start, uint64_t code_end);
  PathSearch(const PathSearch&) = delete;
  PathSearch& operator=(const PathSearch&) = delete;

  // Null once there is no more. Steps last as long as the search.
  Step* Next();
  // Null also if the next step would take a path past one more weak link.
  Step* NextWithoutCall();

  // Drops the paths that went past `call`.
  void DiscardAfter(const Step& call);
  // Takes the indirect jump `from` to lead to `target`.
  void AssumeJump(Step& from, uint64_t target);

  size_t size() const { return steps_.size(); }
  // Whether an assumed jump has led back to code that was met before it.
  bool has_rejoined() const { return has_rejoined_; }

  // The steps that lie past no weak links but those on the way to `result`.
  void ForEachVouchedBy(const Step& result,
                        absl::FunctionRef<void(const Step&)> visit) const;

 private:
  struct Edge {
    Step* from;
    uint64_t target;
    bool is_taken_branch = false;
    bool fails_range_check = false;
  };

  MachineState StateAlong(const Edge& edge);
  Step* Follow(const Edge& edge);
  void AddEdges(Step& step);
  bool IsRangeCheck(const Step& step);
  void Join(const Edge& edge, const Step& head);

  CodeReader& code_;
  uint64_t code_end_;
  SymbolPool symbols_;
  std::deque<Step> steps_;
  absl::flat_hash_map<uint64_t, const Step*> by_address_;
  std::vector<Edge> pending_;
  std::deque<Step*> weak_links_;
  size_t steps_before_assumption_ = 0;
  bool has_rejoined_ = false;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_DERIVE_PATH_SEARCH_H_
