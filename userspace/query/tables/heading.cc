#include "userspace/query/tables/heading.h"

#include "absl/strings/str_cat.h"
#include "userspace/base/text.h"
#include "userspace/profile/views/statistics.h"

namespace cairn {

std::string ReportHeading(const Profile& profile, const View& view) {
  const Measure measure(profile, view.metric);
  const Statistics statistics = ComputeStatistics(profile);
  uint64_t whole = 0;
  for (const Sample& sample : profile.samples) {
    whole += measure.AmountOf(sample);
  }
  std::string heading = absl::StrCat(MetricName(measure.metric()), ": ",
                                     measure.FormatWithUnit(whole));
  if (measure.is_time()) {
    absl::StrAppend(&heading, " (");
    if (measure.metric() == Metric::kWall) {
      absl::StrAppend(&heading,
                      FormatDuration(statistics.of(SampleKind::kCpu).weight),
                      " on CPU, ");
    }
    absl::StrAppend(&heading, statistics.DescribeWaits(), ")");
  } else if (measure.mixes_rates()) {
    absl::StrAppend(&heading, " by weight (", WithCommas(statistics.samples),
                    " were taken, at several rates)");
  }
  if (statistics.lost > 0) {
    absl::StrAppend(&heading, "; the recording lost ",
                    Counted(statistics.lost, "sample", "samples"));
  }
  return heading + "\n\n";
}

}  // namespace cairn
