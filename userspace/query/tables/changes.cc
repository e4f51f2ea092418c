#include "userspace/query/tables/changes.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "userspace/profile/views/function_table.h"
#include "userspace/query/tables/text_table.h"

namespace cairn {
namespace {

struct FunctionChange {
  uint32_t name;
  Change self;
  Change total;

  // A function that only calls others can still have grown.
  const Change& telling() const { return self.is_noise ? total : self; }
  auto importance() const {
    return std::tuple(!self.is_noise, !telling().is_noise,
                      std::abs(telling().difference()),
                      std::abs(self.difference()), total.after, ~name);
  }
};

std::vector<FunctionChange> CompareFunctions(const Comparison& comparison) {
  const auto before =
      SumByFunction(comparison.tree(), comparison.before().self);
  const auto after = SumByFunction(comparison.tree(), comparison.after().self);
  std::vector<FunctionChange> changes;
  for (uint32_t name = 0; name < before.size(); ++name) {
    if (before[name].total == 0 && after[name].total == 0) continue;
    changes.push_back(
        {name, comparison.Judge(before[name].self, after[name].self),
         comparison.Judge(before[name].total, after[name].total)});
  }
  std::ranges::sort(changes, std::greater(), &FunctionChange::importance);
  return changes;
}

}  // namespace

std::string FormatChanges(const Comparison& comparison, size_t top) {
  std::vector<TextRow> rows = {{"SELF BEFORE", "AFTER", "CHANGE",
                                "TOTAL BEFORE", "AFTER", "CHANGE", "VERDICT"}};
  const std::vector<CallTree::Name>& names = comparison.tree().names;
  // Only its file tells a language function from others of its name.
  const bool has_modules = std::ranges::any_of(
      names, [](const CallTree::Name& name) { return !name.file.empty(); });
  if (has_modules) rows[0].emplace_back("MODULE");
  rows[0].emplace_back("FUNCTION");
  for (const FunctionChange& function : CompareFunctions(comparison)) {
    if (rows.size() > top) break;
    TextRow& row = rows.emplace_back();
    for (const Change& change : {function.self, function.total}) {
      row.push_back(absl::StrFormat("%.2f%%", 100 * change.before));
      row.push_back(absl::StrFormat("%.2f%%", 100 * change.after));
      row.push_back(absl::StrFormat("%+.2f%%", 100 * change.difference()));
    }
    const Change& telling = function.telling();
    row.emplace_back(telling.is_noise           ? "noise"
                     : telling.difference() > 0 ? "grew"
                                                : "shrank");
    if (has_modules) row.push_back(names[function.name].module);
    row.push_back(names[function.name].text);
  }
  const Comparison::Side& before = comparison.before();
  const Comparison::Side& after = comparison.after();
  return absl::StrCat(MetricName(after.measure.metric()), ": ",
                      before.measure.FormatWithUnit(before.whole), " before, ",
                      after.measure.FormatWithUnit(after.whole),
                      " after; shares are of each one's own total\n\n",
                      FormatTable(rows, 6));
}

}  // namespace cairn
