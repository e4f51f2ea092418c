#include "userspace/profile/views/function_table.h"

#include <algorithm>
#include <map>
#include <utility>

namespace cairn {
namespace {

// Calls that share the way out to `row`, each at its node there.
struct CallerGroup {
  CallerRow row = {};
  std::vector<std::pair<uint32_t, uint64_t>> nodes_and_amounts;
};

}  // namespace

std::vector<FunctionAmounts> SumByFunction(
    const CallTree& tree, const std::vector<uint64_t>& self_amounts) {
  const std::vector<uint64_t> totals = tree.Totals(self_amounts);
  std::vector<FunctionAmounts> sums(tree.names.size());
  std::vector<uint32_t> counted_until(tree.names.size());
  for (uint32_t i = 1; i < tree.nodes.size(); ++i) {
    const CallTree::Node& node = tree.nodes[i];
    if (!IsCode(node.role)) continue;
    sums[node.name].self += self_amounts[i];
    if (i < counted_until[node.name]) continue;
    sums[node.name].total += totals[i];
    counted_until[node.name] = node.end;
  }
  return sums;
}

std::vector<CallerRow> FindCallers(const CallTree& tree,
                                   const std::vector<uint64_t>& totals,
                                   const std::vector<bool>& wanted,
                                   double least_share, uint32_t deepest) {
  std::vector<CallerGroup> pending(1);
  for (uint32_t i = 1; i < tree.nodes.size();) {
    const CallTree::Node& node = tree.nodes[i];
    if (!wanted[node.name] || !IsCode(node.role)) {
      ++i;
      continue;
    }
    pending[0].row.amount += totals[i];
    if (totals[i] > 0) pending[0].nodes_and_amounts.emplace_back(i, totals[i]);
    i = node.end;
  }
  const double least = least_share * static_cast<double>(pending[0].row.amount);

  std::vector<CallerRow> rows;
  while (!pending.empty()) {
    const CallerGroup group = std::move(pending.back());
    pending.pop_back();
    rows.push_back(group.row);
    if (group.row.depth == deepest) continue;
    std::map<uint32_t, CallerGroup> callers;
    for (const auto& [node, amount] : group.nodes_and_amounts) {
      const uint32_t parent = tree.nodes[node].parent;
      if (parent == 0) continue;
      const uint32_t name = tree.nodes[parent].name;
      CallerGroup& caller = callers[name];
      caller.row = {group.row.depth + 1, name, caller.row.amount + amount};
      caller.nodes_and_amounts.emplace_back(parent, amount);
    }
    const size_t first = pending.size();
    for (auto& [name, caller] : callers) {
      if (caller.row.depth > 1 &&
          static_cast<double>(caller.row.amount) < least) {
        continue;
      }
      pending.push_back(std::move(caller));
    }
    std::ranges::sort(pending.begin() + first, pending.end(), {},
                      [](const CallerGroup& caller) {
                        return std::pair(caller.row.amount, ~caller.row.name);
                      });
  }
  return rows;
}

}  // namespace cairn
