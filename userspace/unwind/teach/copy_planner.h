#ifndef CAIRN_USERSPACE_UNWIND_TEACH_COPY_PLANNER_H_
#define CAIRN_USERSPACE_UNWIND_TEACH_COPY_PLANNER_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "cairn/copy_plan.h"

namespace cairn {

// When BPF cannot finish a walk, it copies the thread's stack for userspace to
// go on with. This works out which pages one thread's copies should hold, from
// the words that walks of its earlier copies read or missed. The plan that it
// keeps has runs of pages to skip (the insides of large frames) and runs to add
// (other stacks that a walk went on to). An added run is dropped once many
// walks in a row have not read from it.
class CopyPlanner {
 public:
  // `read` are the addresses that a walk asked for, and `missed` the one that
  // ended it, if any. Returns whether the plan has changed.
  bool Learn(uint64_t address_space, std::vector<uint64_t> read,
             std::optional<uint64_t> missed);

  const cairn_copy_plan& plan() const { return plan_; }

 private:
  void ForgetSkipsOver(const std::vector<uint64_t>& read);
  void SkipGaps(const std::vector<uint64_t>& read);
  void AgeAddedRuns(const std::vector<uint64_t>& read);
  void AddRunAbout(uint64_t address);

  cairn_copy_plan plan_{};
  // For each added run: the walks since one read from it.
  std::array<int, CAIRN_PLAN_RUNS> idle_walks_{};
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TEACH_COPY_PLANNER_H_
