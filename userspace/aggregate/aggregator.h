#ifndef CAIRN_USERSPACE_AGGREGATE_AGGREGATOR_H_
#define CAIRN_USERSPACE_AGGREGATE_AGGREGATOR_H_

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/aggregate/runtime_frames.h"
#include "userspace/events/sample_event.h"
#include "userspace/modules/kernel/kernel_layout.h"
#include "userspace/process/process_tracker.h"
#include "userspace/profile/profile.h"
#include "userspace/unwind/stack_finisher.h"

namespace cairn {

// Gives a thread its labels when a profile first meets it.
using ThreadLabeler =
    std::function<std::map<std::string, std::string>(const SampledTask&)>;

// Builds one profile's tables from samples.
//
// It turns each address into a module and a file offset, and "interns" threads,
// frames and stacks: each distinct one is stored once and gets a small number.
// The samples themselves are the caller's to keep. It holds on to the sampled
// binaries, so that they can be named afterwards. Not thread-safe.
class Aggregator {
 public:
  // `start_ns` is the profile's start on the samples' clock. `labeler` may be
  // empty.
  Aggregator(ProcessTracker& processes, KernelLayout& kernel, int64_t start_ns,
             ThreadLabeler labeler);

  // `process` is null if there is no user stack, or its mappings were lost.
  Sample Intern(const SampleEvent& event, Process* process, UserStack user);

  // Gives the profile's modules what has been learned since their first sample:
  // their true build IDs, for which it may wait, and why they lack rules.
  void UpdateModules();

  Profile& profile() { return profile_; }
  int64_t start_ns() const { return start_ns_; }
  ModuleOrigins Origins() const;

 private:
  // The user stack last seen on a CPU, root first. The next one there mostly
  // shares all but its innermost frames.
  struct RecentStack {
    uint64_t process_version = 0;
    std::vector<std::pair<NativeFrame, StackId>> frames;
  };
  struct ResolvedMapping {
    const Mapping* mapping = nullptr;
    ModuleId module;
    bool is_jit = false;
  };

  ThreadId InternThread(const SampledTask& task);
  StackId InternUserStack(const SampleEvent& event, Process& process,
                          UserStack& user);
  ResolvedMapping Resolve(Process& process, uint32_t tid,
                          const Mapping& mapping);
  StackId UnknownStack();
  StackId AddKernelFrames(StackId stack, absl::Span<const KernelFrame> frames,
                          bool leaf_is_exact);

  ProcessTracker& processes_;
  KernelLayout& kernel_;
  int64_t start_ns_;
  ThreadLabeler labeler_;
  Profile profile_;
  absl::flat_hash_map<std::array<uint64_t, 6>, ThreadId> threads_;
  absl::flat_hash_map<std::shared_ptr<Binary>, ModuleId> user_modules_;
  std::vector<std::pair<ModuleId, const Binary*>> unidentified_;
  absl::flat_hash_map<const Module*, ModuleId> kernel_modules_;
  RuntimeFrameTable runtime_frames_;
  std::vector<RecentStack> recent_by_cpu_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGGREGATE_AGGREGATOR_H_
