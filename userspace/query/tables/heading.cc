#include "userspace/query/tables/heading.h"

#include "absl/strings/str_cat.h"
#include "userspace/base/text.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/profile/views/statistics.h"

namespace cairn {

std::string SubjectOf(const Profile& profile, Metric metric) {
  const bool is_counted_event = metric == Metric::kCpu &&
                                !profile.info.event_is_time() &&
                                profile.info.event != kUnknownEvent;
  return ToPrintable(is_counted_event ? profile.info.event
                                      : MetricName(profile.info, metric));
}

std::string ReportHeading(const Profile& profile, Metric metric,
                          const Coverage& coverage) {
  const Measure measure(profile, metric);
  const Statistics statistics = ComputeStatistics(profile);
  uint64_t whole = 0;
  for (const Sample& sample : profile.samples) {
    whole += measure.AmountOf(sample);
  }
  std::string heading = absl::StrCat(SubjectOf(profile, metric), ": ",
                                     measure.FormatWithUnit(whole));
  if (measure.has_waits()) {
    absl::StrAppend(&heading, " (");
    if (measure.metric() == Metric::kWall) {
      absl::StrAppend(&heading,
                      FormatDuration(statistics.of(SampleKind::kCpu).weight),
                      " on CPU, ");
    }
    absl::StrAppend(&heading, statistics.DescribeWaits(), ")");
  } else if (IsOfHeap(metric) || IsImported(metric)) {
    const uint64_t samples =
        IsOfHeap(metric) ? statistics.CountOf(metric) : statistics.samples;
    if (samples > 0 && samples != whole) {
      absl::StrAppend(&heading, ", estimated from ",
                      Counted(samples, "sample", "samples"));
    }
  } else if (metric == Metric::kCpu && !profile.info.event_is_time()) {
    const uint64_t events = statistics.of(SampleKind::kCpu).weight;
    if (events > 0 && profile.info.event != kUnknownEvent) {
      absl::StrAppend(&heading, " of ", Counted(events, "event", "events"));
    }
  } else if (measure.mixes_rates()) {
    absl::StrAppend(&heading, " by weight (", WithCommas(statistics.samples),
                    " were taken, at several rates)");
  } else if (const std::string event = DescribeEvent(profile); !event.empty()) {
    absl::StrAppend(&heading, " of ", event);
  }
  if (const std::string period = coverage.ToString(); !period.empty()) {
    absl::StrAppend(&heading, "; ", period);
  }
  if (statistics.lost > 0) {
    absl::StrAppend(&heading, "; the recording lost ",
                    Counted(statistics.lost, "sample", "samples"));
  }
  if (metric == Metric::kCpu &&
      !profile.info.Get(Property::kWaitThresholdUs).empty()) {
    absl::StrAppend(&heading,
                    "\n--metric off-cpu shows the waits; timing them adds to "
                    "finish_task_switch here");
  }
  if (metric == Metric::kCpu && profile.info.traced_allocations()) {
    absl::StrAppend(&heading,
                    "\n--metric alloc and --metric live show the heap; its "
                    "probes add to the allocator's time here");
  }
  return heading + "\n\n";
}

}  // namespace cairn
