#ifndef CAIRN_USERSPACE_QUERY_TABLES_CHANGE_FORMATS_H_
#define CAIRN_USERSPACE_QUERY_TABLES_CHANGE_FORMATS_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/types/span.h"
#include "userspace/query/load/coverage.h"
#include "userspace/query/tables/changes.h"

namespace cairn {

// All that `cairn diff` has to say.
struct ChangeReport {
  const Comparison& comparison;
  std::string subject;  // What was measured, such as "cpu" or "page-faults".
  Coverage before;
  Coverage after;
  double stretch = 1;                          // As the comparison got it.
  absl::Span<const FunctionChange> functions;  // Those to list.
  std::optional<Regressions> regressions;
};

std::string FormatChangesAsText(const ChangeReport& report);
std::string FormatChangesAsJson(const ChangeReport& report);

// One line on what failed the limit, or that nothing did.
std::string DescribeRegressions(const Comparison& comparison,
                                const Regressions& regressions);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_CHANGE_FORMATS_H_
