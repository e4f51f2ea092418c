#ifndef CAIRN_USERSPACE_PROFILE_SAMPLE_KIND_H_
#define CAIRN_USERSPACE_PROFILE_SAMPLE_KIND_H_

// The one table of sample kinds, and that of the metrics which sum them. Views
// and formats read these rows, so that a new kind need not be named elsewhere.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>

#include "absl/strings/string_view.h"

namespace cairn {

// Raw profiles store these numbers.
enum class SampleKind : uint8_t {
  kCpu = 0,
  kBlocked = 1,    // Off the CPU and asleep.
  kRunnable = 2,   // Off the CPU and waiting for one.
  kCall = 3,       // To a traced function.
  kAllocated = 4,  // A sampled block of the heap.
  kLive = 5,       // One that had not been freed by the end.
  kAllocatedObjects = 6,
  kLiveObjects = 7,
  kFraction = 8,  // The ".5" of a count of 7.5 CPU samples in folded text.
};

// Kinds and metrics with these numbers mean what ProfileInfo::imported says.
// Each such metric is the sum of the weights of the kind with its number.
inline constexpr int kFirstImported = 128;
inline constexpr int kMostImported = 128;

// The weight of a fraction that would be a whole sample.
inline constexpr uint64_t kWholeSample = 1'000'000'000;

// What a sample's weight is.
enum class Weight {
  kEvents,  // The sampled events that it stands for, in
            // ProfileInfo::event_unit.
  kWait,   // The nanoseconds that its thread waited, from the sample's time on.
  kCount,  // The same as its count.
  kHeap,   // The bytes, or the blocks, that it stands for.
  kFraction,  // Its part of kWholeSample.
};

struct SampleKindRow {
  SampleKind kind;
  absl::string_view name;
  Weight weight;
  // The key of the summed weights in `info --json`, if they have one.
  absl::string_view weight_key;
  // It says more of a sample that is stored under another kind, and so adds
  // nothing to the number of samples.
  bool is_repeat = false;
};

inline constexpr SampleKindRow kSampleKinds[] = {
    {SampleKind::kCpu, "cpu", Weight::kEvents, "cpu_weight"},
    {SampleKind::kBlocked, "blocked", Weight::kWait, "blocked_ns"},
    {SampleKind::kRunnable, "runnable", Weight::kWait, "runnable_ns"},
    {SampleKind::kCall, "call", Weight::kCount},
    {SampleKind::kAllocated, "alloc", Weight::kHeap, "alloc_bytes"},
    {SampleKind::kLive, "live", Weight::kHeap, "live_bytes", true},
    {SampleKind::kAllocatedObjects, "alloc_objects", Weight::kHeap,
     "alloc_objects", true},
    {SampleKind::kLiveObjects, "live_objects", Weight::kHeap, "live_objects",
     true},
    {SampleKind::kFraction, "fraction", Weight::kFraction, "", true},
};
inline constexpr size_t kSampleKindCount = std::size(kSampleKinds);

// What a view measures: a sum over the samples of some kinds.
enum class Metric : uint8_t {
  kCpu,
  kOffCpu,
  kWall,
  kCalls,
  kAlloc,
  kLive,
  kAllocObjects,
  kLiveObjects
};

// How a metric's samples are summed and printed.
enum class Sum {
  kSamples,   // Counts; or weights, if they were taken at several rates.
  kTime,      // Weights in nanoseconds, printed as a duration.
  kCount,     // Counts.
  kBytes,     // Weights, printed as a size.
  kObjects,   // Weights.
  kImported,  // Weights, printed as their unit suggests.
};

constexpr uint64_t KindBits(std::initializer_list<SampleKind> kinds) {
  uint64_t bits = 0;
  for (const SampleKind kind : kinds) {
    bits |= uint64_t{1} << static_cast<int>(kind);
  }
  return bits;
}

struct MetricRow {
  Metric metric;
  absl::string_view name;  // As --metric spells it.
  uint64_t kinds;
  Sum sum;
  absl::string_view unit;  // A plural in "s".
  // For formats with a named column for the counts, and one for the weights.
  absl::string_view count_column;
  absl::string_view weight_column;
  absl::string_view weight_unit = "nanoseconds";
  // The error for a profile that has none. Without it, the view is just empty.
  absl::string_view if_missing;
};

inline constexpr char kNoAllocations[] =
    "the profile has no allocations; record with --alloc";

// Unless an imported file names one, a profile's default is the first that it
// has samples of.
inline constexpr MetricRow kMetricRows[] = {
    {.metric = Metric::kCpu,
     .name = "cpu",
     .kinds = KindBits({SampleKind::kCpu, SampleKind::kFraction}),
     .sum = Sum::kSamples,
     .unit = "samples",
     .count_column = "samples",
     .weight_column = "cpu"},
    {.metric = Metric::kOffCpu,
     .name = "off-cpu",
     .kinds = KindBits({SampleKind::kBlocked, SampleKind::kRunnable}),
     .sum = Sum::kTime,
     .unit = "microseconds",
     .count_column = "waits",
     .weight_column = "off_cpu",
     .if_missing = "the profile has no off-CPU time; record with --off-cpu"},
    {.metric = Metric::kWall,
     .name = "wall",
     .kinds = KindBits(
         {SampleKind::kCpu, SampleKind::kBlocked, SampleKind::kRunnable}),
     .sum = Sum::kTime,
     .unit = "microseconds",
     .weight_column = "wall"},
    {.metric = Metric::kCalls,
     .name = "calls",
     .kinds = KindBits({SampleKind::kCall}),
     .sum = Sum::kCount,
     .unit = "calls",
     .count_column = "calls",
     .if_missing = "the profile counts no calls; 'cairn trace -o FILE' makes "
                   "one that does"},
    {.metric = Metric::kAlloc,
     .name = "alloc",
     .kinds = KindBits({SampleKind::kAllocated}),
     .sum = Sum::kBytes,
     .unit = "bytes",
     .weight_column = "alloc_space",
     .weight_unit = "bytes",
     .if_missing = kNoAllocations},
    {.metric = Metric::kLive,
     .name = "live",
     .kinds = KindBits({SampleKind::kLive}),
     .sum = Sum::kBytes,
     .unit = "bytes",
     .weight_column = "inuse_space",
     .weight_unit = "bytes",
     .if_missing = kNoAllocations},
    {.metric = Metric::kAllocObjects,
     .name = "alloc-objects",
     .kinds = KindBits({SampleKind::kAllocatedObjects}),
     .sum = Sum::kObjects,
     .unit = "objects",
     .weight_column = "alloc_objects",
     .weight_unit = "count",
     .if_missing = kNoAllocations},
    {.metric = Metric::kLiveObjects,
     .name = "live-objects",
     .kinds = KindBits({SampleKind::kLiveObjects}),
     .sum = Sum::kObjects,
     .unit = "objects",
     .weight_column = "inuse_objects",
     .weight_unit = "count",
     .if_missing = kNoAllocations},
};

static_assert(
    [] {
      for (size_t i = 0; i < std::size(kSampleKinds); ++i) {
        if (static_cast<size_t>(kSampleKinds[i].kind) != i) return false;
      }
      for (size_t i = 0; i < std::size(kMetricRows); ++i) {
        if (static_cast<size_t>(kMetricRows[i].metric) != i) return false;
      }
      return true;
    }(),
    "rows are in the order of their enums");

// A file may hold kinds that a later release added. They are in no sum.
constexpr bool IsKnown(SampleKind kind) {
  return static_cast<size_t>(kind) < kSampleKindCount;
}

// `kind` must be known.
constexpr const SampleKindRow& RowOf(SampleKind kind) {
  return kSampleKinds[static_cast<size_t>(kind)];
}

constexpr bool IsImported(Metric metric) {
  return static_cast<int>(metric) >= kFirstImported;
}

constexpr bool IsImported(SampleKind kind) {
  return IsImported(static_cast<Metric>(kind));
}

inline constexpr MetricRow kImportedMetricRow = {.sum = Sum::kImported};

constexpr const MetricRow& RowOf(Metric metric) {
  return IsImported(metric) ? kImportedMetricRow
                            : kMetricRows[static_cast<size_t>(metric)];
}

constexpr bool IsWait(SampleKind kind) {
  return IsKnown(kind) && RowOf(kind).weight == Weight::kWait;
}

constexpr bool IsOfHeap(SampleKind kind) {
  return IsKnown(kind) && RowOf(kind).weight == Weight::kHeap;
}

constexpr bool IsOfHeap(Metric metric) {
  return RowOf(metric).sum == Sum::kBytes || RowOf(metric).sum == Sum::kObjects;
}

constexpr bool IsRepeat(SampleKind kind) {
  return IsKnown(kind) && RowOf(kind).is_repeat;
}

// Whether samples of `kind` add to `metric`.
constexpr bool MetricCounts(Metric metric, SampleKind kind) {
  if (IsImported(metric)) return kind == static_cast<SampleKind>(metric);
  return IsKnown(kind) && (RowOf(metric).kinds & KindBits({kind})) != 0;
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_SAMPLE_KIND_H_
