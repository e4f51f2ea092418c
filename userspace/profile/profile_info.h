#ifndef CAIRN_USERSPACE_PROFILE_PROFILE_INFO_H_
#define CAIRN_USERSPACE_PROFILE_PROFILE_INFO_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/strings/string_view.h"
#include "userspace/profile/imported_types.h"

namespace cairn {

// The properties that cairn itself writes.
enum class Property {
  kHost,
  kKernel,
  kArch,
  kCommand,
  kUnwind,
  kWaitThresholdUs,
  kWakers,
  kAllocInterval,  // In bytes.
  kCounts,  // In old files: what imported CPU samples stand for, such as bytes.
};

enum class Counter {
  kTaken,  // As the kernel counted them: stored and lost samples together.
  kStackCopies,
  kMappingLosses,  // How often the kernel dropped mapping records.
  // A sample in a language runtime's code adds to one of these.
  kLanguageWhole,
  kLanguageMended,      // Whole, less a half-built or an inlined call.
  kLanguageTruncated,   // By the depth limit.
  kLanguageIncomplete,  // With the native walk that was finding its frames.
  kLanguageUnnamed,     // Some of its functions could not be read.
  // These two have only their native frames.
  kLanguageBroken,    // The chain of frames was half built or corrupt.
  kLanguageUnplaced,  // It did not fit the native stack.
  // Frames that the agent left without these, to keep to its --max-memory.
  kMemoryLimitLines,
  kMemoryLimitNames,
  kHeapCalls,  // To an allocator, sampled or not. Each one traps.
};

// Why a sample that was taken is not in the profile.
enum class LossCause {
  kRingFull,
  kNoScratch,
  kUntrackedWait,
  kOverBudget,
  kMalformedRecord,
  kHeapTableFull,  // Whether the block was freed is not known.
};

// Their keys in files and in `info --json`.
const char* KeyOf(Property property);
const char* KeyOf(Counter counter);
const char* KeyOf(LossCause cause);

// The event of a profile that does not say what it counts. Its CPU samples have
// no weight, and it merges with any other.
inline constexpr char kUnknownEvent[] = "samples";

// What holds for a profile as a whole. The maps are keyed by text, so that what
// a later release adds survives a merge; code uses the enums above.
struct ProfileInfo {
  // Empty, or 0, if there is none.
  absl::string_view Get(Property property) const;
  uint64_t Get(Counter counter) const;
  uint64_t Get(LossCause cause) const;
  void Set(Property property, std::string value);

  // Whether naming was put off, by --no-symbolize.
  bool awaits_names() const;
  void set_awaits_names(bool awaits);

  // Whether `record --alloc` made it.
  bool traced_allocations() const {
    return !Get(Property::kAllocInterval).empty();
  }

  bool event_is_time() const { return event_unit == "nanoseconds"; }

  int64_t start_unix_ns = 0;
  int64_t duration_ns = 0;
  std::string event = "cpu-clock";
  std::string event_unit = "nanoseconds";  // Or "count".
  uint64_t period = 0;  // The usual weight of one CPU sample; 0 if not known.
  // How it was made.
  std::map<std::string, std::string> properties;
  // Labels of every sample, beside its thread's.
  std::map<std::string, std::string> labels;
  // Samples that were taken and not stored, by cause.
  std::map<std::string, uint64_t> lost;
  // Other totals that add up in a merge.
  std::map<std::string, uint64_t> counters;
  ImportedTypes imported;

  bool operator==(const ProfileInfo&) const = default;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_PROFILE_INFO_H_
