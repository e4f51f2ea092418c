#include "userspace/query/tables/calls.h"

#include <algorithm>

#include "userspace/base/status_macros.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/query/tables/find_function.h"

namespace cairn {
namespace {

// Beyond the direct callers or callees, rarer ways are left out.
constexpr double kLeastShare = 0.02;

}  // namespace

absl::StatusOr<Calls> FindCalls(const Profile& profile, const View& view,
                                const CallsQuery& query) {
  const Measure measure(profile, view.metric);
  const CallTree tree = BuildCallTree({&profile}, view);
  const std::vector<uint64_t> self = tree.SelfAmounts(profile, measure);
  const std::vector<uint64_t> totals = tree.Totals(self);
  ASSIGN_OR_RETURN(
      const std::vector<bool> chosen,
      FindFunction(tree, SumByFunction(tree, self), query.function));
  const uint32_t first = std::ranges::find(chosen, true) - chosen.begin();
  const bool is_one_name = std::ranges::count(chosen, true) == 1;

  const std::vector<CallRow> rows = FollowCalls(
      tree, totals, chosen, query.direction, kLeastShare, query.depth);
  Calls calls = {query.direction, measure, totals[0], rows[0].amount};
  calls.rows.push_back(
      {0, is_one_name ? tree.DistinctText(first) : query.function,
       is_one_name ? tree.names[first].module : "", rows[0].amount});
  size_t direct = 0;
  uint64_t in_itself = rows[0].amount;
  for (const CallRow& row : absl::MakeSpan(rows).subspan(1)) {
    if (row.depth == 1) {
      ++direct;
      in_itself -= row.amount;
    }
    if (direct > query.top) continue;
    calls.rows.push_back({row.depth, tree.DistinctText(row.name),
                          tree.names[row.name].module, row.amount});
  }
  if (query.direction == Direction::kCallees && in_itself > 0) {
    const auto lighter =
        std::ranges::find_if(calls.rows, [&](const Calls::Row& row) {
          return row.depth == 1 && row.amount < in_itself;
        });
    calls.rows.insert(lighter, {1, "[self]", "", in_itself});
  }
  return calls;
}

}  // namespace cairn
