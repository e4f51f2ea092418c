#include "userspace/query/tables/top_functions.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "absl/strings/ascii.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/function_table.h"
#include "userspace/query/tables/text_table.h"

namespace cairn {
namespace {

std::vector<FunctionAmounts> SumKindByFunction(const Profile& profile,
                                               const CallTree& tree,
                                               SampleKind kind) {
  std::vector<uint64_t> amounts(tree.nodes.size());
  auto leaf = tree.leaves[0].begin();
  for (const Sample& sample : profile.samples) {
    amounts[*leaf++] += sample.kind == kind ? sample.weight : 0;
  }
  return SumByFunction(tree, amounts);
}

}  // namespace

std::string FormatTopFunctions(const Profile& profile, size_t top,
                               const View& view, FunctionOrder order) {
  const Measure measure(profile, view.metric);
  const CallTree tree = BuildCallTree({&profile}, view.WithStates(false));
  const std::vector<uint64_t> self = tree.SelfAmounts(profile, measure);
  const uint64_t whole = tree.Totals(self)[0];
  const std::vector<FunctionAmounts> sums = SumByFunction(tree, self);

  std::vector<uint32_t> names;
  for (uint32_t name = 0; name < sums.size(); ++name) {
    if (sums[name].total > 0) names.push_back(name);
  }
  std::ranges::sort(names, std::greater(), [&](uint32_t name) {
    const auto [self, total] = sums[name];
    return std::tuple(order == FunctionOrder::kBySelf ? self : 0, total, self,
                      ~name);
  });
  names.resize(std::min(names.size(), top));

  std::vector<TextRow> rows = {{"SELF", "TOTAL"}};
  std::vector<std::vector<FunctionAmounts>> waits;
  if (measure.is_time()) {
    rows[0].emplace_back("SELF TIME");
    for (const SampleKindRow& row : kSampleKinds) {
      if (!IsWait(row.kind)) continue;
      rows[0].push_back(absl::AsciiStrToUpper(row.name));
      waits.push_back(SumKindByFunction(profile, tree, row.kind));
    }
  } else {
    rows[0].push_back(absl::AsciiStrToUpper(measure.unit()));
  }
  const size_t number_columns = rows[0].size();
  const bool has_modules = std::ranges::any_of(
      names, [&](uint32_t name) { return !tree.names[name].module.empty(); });
  if (has_modules) rows[0].emplace_back("MODULE");
  rows[0].emplace_back("FUNCTION");

  for (const uint32_t name : names) {
    TextRow& row = rows.emplace_back(TextRow{
        FormatShare(sums[name].self, whole),
        FormatShare(sums[name].total, whole), measure.Format(sums[name].self)});
    for (const std::vector<FunctionAmounts>& wait : waits) {
      row.push_back(measure.Format(wait[name].total));
    }
    if (has_modules) row.push_back(tree.names[name].module);
    row.push_back(tree.names[name].text);
  }
  return FormatTable(rows, number_columns);
}

}  // namespace cairn
