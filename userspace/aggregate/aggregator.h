#ifndef CAIRN_USERSPACE_AGGREGATE_AGGREGATOR_H_
#define CAIRN_USERSPACE_AGGREGATE_AGGREGATOR_H_

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/aggregate/runtime_frames.h"
#include "userspace/aggregate/stack_builder.h"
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
// The samples' times are the caller's to keep. It holds on to the sampled
// binaries, so that they can be named afterwards. Not thread-safe.
class Aggregator {
 public:
  // `start_ns` is the profile's start on the samples' clock. `labeler` may be
  // empty.
  Aggregator(ProcessTracker& processes, KernelLayout& kernel, int64_t start_ns,
             ThreadLabeler labeler);

  // Begins to fetch the memory that Intern needs for the task's process. On a
  // host with thousands, waiting for that is most of a sample's cost.
  void Prefetch(const SampledTask& task) const;
  // `process` is null if there is no user stack, or its mappings were lost.
  Sample Intern(const SampleEvent& event, Process* process, UserStack user);

  // Adds it to the profile's sums, which have no times, by the next Settle.
  void Count(const Sample& sample);

  // Brings the sums up to date, and gives the profile's modules what has been
  // learned since their first sample: their true build IDs, for which it may
  // wait, and why they lack rules.
  void Settle();

  Profile& profile() { return profile_; }
  int64_t start_ns() const { return start_ns_; }
  ModuleOrigins Origins() const;

 private:
  using ThreadKey = std::array<uint64_t, 6>;
  using KnownThread = std::optional<std::pair<ThreadKey, ThreadId>>;
  // A mapping, with all that its frames need in half a cache line.
  struct PlacedCode {
    RuntimeAddress start;
    RuntimeAddress end;
    FileOffset offset;
    ModuleId module;

    bool Contains(RuntimeAddress address) const {
      return address - start < end - start;
    }
  };
  // What a process's samples have met.
  struct SampledProcess {
    uint64_t process_version = 0;
    std::vector<PlacedCode> mappings;  // By address.
    // By the low bits of a page's number: the one that is likely to hold it.
    std::array<uint8_t, 128> hints{};
    KnownThread last_thread;
  };

  ThreadId InternThread(const SampledTask& task, KnownThread& last);
  void AddUserFrames(const SampleEvent& event, Process& process,
                     SampledProcess& code, UserStack& user);
  // Null if no code is there. It holds until the next call.
  const PlacedCode* Place(Process& process, uint32_t tid, SampledProcess& code,
                          RuntimeAddress address);
  ModuleId ModuleOf(const std::shared_ptr<Binary>& binary);
  void AddUnknownFrame();
  void Sum();
  void AddKernelFrames(absl::Span<const KernelFrame> frames,
                       bool leaf_is_exact);

  ProcessTracker& processes_;
  KernelLayout& kernel_;
  int64_t start_ns_;
  ThreadLabeler labeler_;
  Profile profile_;
  absl::flat_hash_map<ThreadKey, ThreadId> threads_;
  absl::flat_hash_map<std::shared_ptr<Binary>, ModuleId> user_modules_;
  std::vector<std::pair<ModuleId, const Binary*>> unidentified_;
  absl::flat_hash_map<const Module*, ModuleId> kernel_modules_;
  RuntimeFrameTable runtime_frames_;
  absl::flat_hash_map<uint32_t, SampledProcess> by_pid_;
  StackBuilder stack_;
  std::vector<Sample> unsummed_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGGREGATE_AGGREGATOR_H_
