#ifndef CAIRN_USERSPACE_QUERY_TABLES_HEADING_H_
#define CAIRN_USERSPACE_QUERY_TABLES_HEADING_H_

#include <string>

#include "userspace/profile/metric.h"
#include "userspace/profile/profile.h"
#include "userspace/query/load/coverage.h"

namespace cairn {

// The event, such as "page-faults", if the metric sums samples of one that is
// no clock. Otherwise the metric's name.
std::string SubjectOf(const Profile& profile, Metric metric);

// "cpu: 2,000 samples of cpu-clock at 999 Hz; 2.00 s from 2026-01-31 03:10:00
// to 03:10:02 CET", a line if waits are left out, and an empty line.
std::string ReportHeading(const Profile& profile, Metric metric,
                          const Coverage& coverage);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_HEADING_H_
