#ifndef CAIRN_USERSPACE_UNWIND_TEACH_COPY_PLANNER_H_
#define CAIRN_USERSPACE_UNWIND_TEACH_COPY_PLANNER_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "cairn/copy_plan.h"

namespace cairn {

// Works out which pages one thread's stack copies should hold, from the words
// that walks of its earlier copies read or missed.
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
