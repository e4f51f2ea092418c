#include "userspace/query/tables/callers.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/function_table.h"
#include "userspace/query/tables/find_function.h"
#include "userspace/query/tables/text_table.h"

namespace cairn {
namespace {

// Beyond the direct callers, rarer ways are left out.
constexpr double kLeastCallerShare = 0.02;
constexpr uint32_t kDeepestCaller = 24;

}  // namespace

absl::StatusOr<std::string> FormatCallers(const Profile& profile,
                                          const std::string& function,
                                          size_t top, const View& view) {
  const Measure measure(profile, view.metric);
  const CallTree tree = BuildCallTree({&profile}, view);
  const std::vector<uint64_t> self = tree.SelfAmounts(profile, measure);
  const std::vector<uint64_t> totals = tree.Totals(self);
  ASSIGN_OR_RETURN(const std::vector<bool> chosen,
                   FindFunction(tree, SumByFunction(tree, self), function));
  const uint32_t first = std::ranges::find(chosen, true) - chosen.begin();
  const bool is_one_name = std::ranges::count(chosen, true) == 1;

  const std::vector<CallerRow> callers =
      FindCallers(tree, totals, chosen, kLeastCallerShare, kDeepestCaller);
  std::vector<TextRow> rows = {
      {"SHARE", "OF ALL",
       measure.is_time() ? "TIME" : absl::AsciiStrToUpper(measure.unit()),
       "FUNCTION, THEN ITS CALLERS"}};
  size_t direct_callers = 0;
  for (const CallerRow& caller : callers) {
    if (caller.depth == 1 && ++direct_callers > top) break;
    const std::string name = caller.depth > 0 ? tree.DistinctText(caller.name)
                             : is_one_name    ? tree.DistinctText(first)
                                              : function;
    rows.push_back({FormatShare(caller.amount, callers[0].amount),
                    FormatShare(caller.amount, totals[0]),
                    measure.Format(caller.amount),
                    std::string(2 * size_t{caller.depth}, ' ') + name});
  }
  return FormatTable(rows, 3);
}

}  // namespace cairn
