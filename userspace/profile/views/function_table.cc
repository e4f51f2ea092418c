#include "userspace/profile/views/function_table.h"

#include <algorithm>
#include <map>
#include <utility>

namespace cairn {
namespace {

// Calls that share the way to `row`, each at its node there.
struct CallGroup {
  CallRow row = {};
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

std::vector<CallRow> FollowCalls(const CallTree& tree,
                                 const std::vector<uint64_t>& totals,
                                 const std::vector<bool>& wanted,
                                 Direction direction, double least_share,
                                 uint32_t deepest) {
  std::vector<CallGroup> pending(1);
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

  std::vector<CallRow> rows;
  while (!pending.empty()) {
    const CallGroup group = std::move(pending.back());
    pending.pop_back();
    rows.push_back(group.row);
    if (group.row.depth == deepest) continue;
    std::map<uint32_t, CallGroup> steps;
    const auto step_to = [&](uint32_t node, uint64_t amount) {
      if (node == 0 || amount == 0) return;
      const uint32_t name = tree.nodes[node].name;
      CallGroup& step = steps[name];
      step.row = {group.row.depth + 1, name, step.row.amount + amount};
      step.nodes_and_amounts.emplace_back(node, amount);
    };
    for (const auto& [node, amount] : group.nodes_and_amounts) {
      if (direction == Direction::kCallers) {
        step_to(tree.nodes[node].parent, amount);
        continue;
      }
      for (uint32_t child = node + 1; child < tree.nodes[node].end;
           child = tree.nodes[child].end) {
        step_to(child, totals[child]);
      }
    }
    const size_t first = pending.size();
    for (auto& [name, step] : steps) {
      if (step.row.depth > 1 && static_cast<double>(step.row.amount) < least) {
        continue;
      }
      pending.push_back(std::move(step));
    }
    std::ranges::sort(pending.begin() + first, pending.end(), {},
                      [](const CallGroup& step) {
                        return std::pair(step.row.amount, ~step.row.name);
                      });
  }
  return rows;
}

}  // namespace cairn
