#ifndef CAIRN_USERSPACE_PROFILE_MERGE_MERGE_H_
#define CAIRN_USERSPACE_PROFILE_MERGE_MERGE_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "userspace/profile/coarse_times.h"
#include "userspace/profile/merge/merge_info.h"
#include "userspace/profile/merge/merge_types.h"
#include "userspace/profile/merge/row_copier.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/sample_total.h"

namespace cairn {

enum class MergeThreads {
  // Threads stay apart, and take on the labels of their profiles.
  kKeepApart,
  // Threads with the same names and labels become one, so that memory follows
  // distinct stacks. A pid or tid stays if it is the only one of its name.
  kByName,
};

// Makes one module of those that are copies of one build, such as a stripped
// and an unstripped one. One that may be a copy of either of two different
// builds stays apart from both.
void JoinCopiesOfBuilds(Profile& profile);

// Sums profiles into one. Frames match by module and file offset, or by name in
// JIT code, and keep the most telling names that any input has for them. Only
// the running sum is kept, so inputs can be read and added one at a time. The
// result does not depend on their order. Sample times pass as they are, so
// callers drop or rebase them.
class Merger {
 public:
  explicit Merger(MergeThreads threads) : mode_(threads) {}

  // A failure changes nothing.
  absl::Status Add(Profile input);
  // Rounds the times in the sum so far, if they have become many.
  void CoarsenTimes() { coarsener_.Apply(sum_); }
  Profile Finish() &&;

 private:
  ModuleId AddModule(const Module& module);
  void PlaceByName(const Profile& input, Frame& frame);
  ThreadId AddThread(Thread thread, const ProfileInfo& info);
  void RestoreAgreedIds();

  MergeThreads mode_;
  Profile sum_;
  InfoMerger info_;
  TypeMerger types_;
  SampleTotal total_;
  TimeCoarsener coarsener_;
  // With kByName. 0 where inputs disagree.
  absl::flat_hash_map<StringId, uint32_t> pid_of_process_;
  absl::flat_hash_map<ThreadId, uint32_t> tid_of_thread_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_MERGE_MERGE_H_
