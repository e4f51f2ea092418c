#include "userspace/profile/profile_info.h"

#include <utility>

namespace cairn {
namespace {

constexpr char kSymbolizedKey[] = "symbolized";

template <typename Result, typename Map>
Result ValueOrEmpty(const Map& map, const char* key) {
  const auto found = map.find(key);
  return found == map.end() ? Result() : Result(found->second);
}

}  // namespace

const char* KeyOf(Property property) {
  switch (property) {
    case Property::kHost:
      return "host";
    case Property::kKernel:
      return "kernel";
    case Property::kArch:
      return "arch";
    case Property::kCommand:
      return "command";
    case Property::kUnwind:
      return "unwind";
    case Property::kWaitThresholdUs:
      return "off_cpu_threshold_us";
    case Property::kWakers:
      return "wakers";
    case Property::kAllocInterval:
      return "alloc_interval";
    case Property::kCounts:
      return "counts";
  }
  return "";
}

const char* KeyOf(Counter counter) {
  switch (counter) {
    case Counter::kTaken:
      return "taken";
    case Counter::kStackCopies:
      return "stack_copies";
    case Counter::kMappingLosses:
      return "mapping_losses";
    case Counter::kLanguageWhole:
      return "language_stacks_whole";
    case Counter::kLanguageMended:
      return "language_stacks_mended";
    case Counter::kLanguageTruncated:
      return "language_stacks_truncated";
    case Counter::kLanguageIncomplete:
      return "language_stacks_incomplete";
    case Counter::kLanguageUnnamed:
      return "language_stacks_unnamed";
    case Counter::kLanguageBroken:
      return "language_stacks_broken";
    case Counter::kLanguageUnplaced:
      return "language_stacks_unplaced";
    case Counter::kMemoryLimitLines:
      return "memory_limit_frames_without_lines";
    case Counter::kMemoryLimitNames:
      return "memory_limit_frames_without_names";
    case Counter::kHeapCalls:
      return "heap_calls";
  }
  return "";
}

const char* KeyOf(LossCause cause) {
  switch (cause) {
    case LossCause::kRingFull:
      return "ring_full";
    case LossCause::kNoScratch:
      return "no_scratch";
    case LossCause::kUntrackedWait:
      return "untracked_wait";
    case LossCause::kOverBudget:
      return "over_budget";
    case LossCause::kMalformedRecord:
      return "malformed_record";
    case LossCause::kHeapTableFull:
      return "heap_table_full";
  }
  return "";
}

absl::string_view ProfileInfo::Get(Property property) const {
  return ValueOrEmpty<absl::string_view>(properties, KeyOf(property));
}

uint64_t ProfileInfo::Get(Counter counter) const {
  return ValueOrEmpty<uint64_t>(counters, KeyOf(counter));
}

uint64_t ProfileInfo::Get(LossCause cause) const {
  return ValueOrEmpty<uint64_t>(lost, KeyOf(cause));
}

void ProfileInfo::Set(Property property, std::string value) {
  properties[KeyOf(property)] = std::move(value);
}

bool ProfileInfo::awaits_names() const {
  return ValueOrEmpty<absl::string_view>(properties, kSymbolizedKey) == "no";
}

void ProfileInfo::set_awaits_names(bool awaits) {
  if (awaits) {
    properties[kSymbolizedKey] = "no";
  } else {
    properties.erase(kSymbolizedKey);
  }
}

}  // namespace cairn
