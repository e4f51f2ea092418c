#ifndef CAIRN_USERSPACE_RECORDER_PIPELINE_H_
#define CAIRN_USERSPACE_RECORDER_PIPELINE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "userspace/aggregate/aggregator.h"
#include "userspace/base/errors.h"
#include "userspace/base/proc_view.h"
#include "userspace/events/record_decoder.h"
#include "userspace/events/sample_source.h"
#include "userspace/recorder/live_blocks.h"
#include "userspace/recorder/loss_account.h"
#include "userspace/recorder/waker_matcher.h"
#include "userspace/runtimes/runtime_stacks.h"
#include "userspace/symbolize/find/debug_finder.h"
#include "userspace/unwind/unwinder.h"

namespace cairn {

struct PipelineOptions {
  // Gets each sample, with its time, once its stack is in profile(). The
  // profile's own samples are sums without times. The event is empty for a
  // sample of the heap, and for a wait if wakers are recorded.
  std::function<void(const Sample&, const SampleEvent&)> on_sample;
  ThreadLabeler labeler;
  // Unwind tables may be in a separate debug file.
  std::vector<std::string> debug_dirs;
  // How many descriptors may go to keeping binaries readable.
  size_t descriptor_budget = 256;
  // See ProcessTracker::Adopt.
  size_t most_mappings_at_start = SIZE_MAX;
  WarningSink warn = Messages().warn;
};

// A profile that is still to be named, and what keeps its modules readable.
struct Recording {
  Profile profile;
  ModuleOrigins origins;
  int64_t start_monotonic_ns = 0;
};

// Carries samples from a source to a profile: it decodes each record, finds its
// process's mappings, finishes its stack, names a runtime's frames and interns
// it.
//
// All that it knows of the machine comes through the source and the Host, so a
// test can drive it from a fixture, without root. One thread makes all calls,
// and Pump is where that thread sleeps.
class Pipeline {
 public:
  // `source` outlives this.
  Pipeline(SampleSource& source, Host host, PipelineOptions options);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  absl::Status Start();
  // Sleeps until there is work, for at most `timeout_ns`, and then does it.
  void Pump(int64_t timeout_ns);
  // Afterwards every sample taken is stored or counted as lost.
  void Stop();

  // With its samples, duration, losses and counters brought up to date.
  Profile& profile();
  DebugFinder& debug_files() { return debug_files_; }
  ModuleOrigins Origins() const { return aggregator_->Origins(); }
  // A copy of this profile as far as it has come.
  Recording Peek();
  // Ends this profile and begins the next, without a gap.
  Recording Cut();

 private:
  void BeginProfile(int64_t start_ns);
  void Drain();
  void DrainAndCount();
  void Handle(SampleEvent event);
  // Puts a sample in the profile.
  void Store(const Sample& sample, const SampleEvent& event);
  void WarnOf(const absl::Status& status) const;
  void Forget(uint32_t pid);

  SampleSource& source_;
  const Clock& clock_;
  PipelineOptions options_;
  KernelLayout kernel_;
  RecordDecoder decoder_;
  BinaryStore binaries_;
  DebugFinder debug_files_;
  ProcessTracker processes_;
  std::unique_ptr<RuntimeStacks> runtimes_;  // Null if the source reads none.
  Unwinder unwinder_;
  std::optional<Aggregator> aggregator_;
  // These store samples later than their events come, so a profile that has
  // either cannot be cut before Stop.
  std::optional<WakerMatcher> wakers_;
  std::optional<LiveBlocks> live_blocks_;
  LossAccount account_;

  int64_t last_sweep_ns_ = 0;
  std::optional<int64_t> stopped_ns_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_PIPELINE_H_
