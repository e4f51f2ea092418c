#include "userspace/query/tables/changes.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

#include "userspace/query/frames/own_frames.h"

namespace cairn {
namespace {

// The chance that noise alone makes something grow by that many standard
// errors.
double ChanceOfGrowing(double standard_errors) {
  return std::erfc(standard_errors / std::numbers::sqrt2) / 2;
}

}  // namespace

absl::string_view FunctionChange::Verdict() const {
  if (telling().IsNoise()) return "noise";
  if (is_new()) return "new";
  if (is_gone()) return "gone";
  return telling().difference() > 0 ? "grew" : "shrank";
}

std::vector<FunctionChange> CompareFunctions(const Comparison& comparison) {
  const CallTree& tree = comparison.tree();
  const auto before = SumByOwnFrame(tree, comparison.before().self,
                                    comparison.before().in_library);
  const auto after = SumByOwnFrame(tree, comparison.after().self,
                                   comparison.after().in_library);
  std::vector<FunctionChange> changes;
  for (uint32_t name = 0; name < before.size(); ++name) {
    if (before[name].total == 0 && after[name].total == 0) continue;
    changes.push_back(
        {name, before[name], after[name],
         comparison.Judge(before[name].self, after[name].self),
         comparison.Judge(before[name].total, after[name].total)});
  }
  std::ranges::sort(changes, std::greater(), [](const FunctionChange& change) {
    return std::tuple(!change.self.IsNoise(), !change.telling().IsNoise(),
                      std::abs(change.telling().difference()),
                      std::abs(change.self.difference()), change.total.after,
                      ~change.name);
  });
  return changes;
}

Regressions FindRegressions(const Comparison& comparison,
                            const std::vector<FunctionChange>& functions,
                            double limit_percent) {
  const auto exceeds = [&](const Change& change, double tries) {
    return 100 * change.difference() > limit_percent + 1e-9 &&
           tries * ChanceOfGrowing(change.difference() /
                                   change.standard_error) <
               ChanceOfGrowing(kNoiseLimit);
  };
  const auto self_of = [&](const FunctionChange& function) {
    return comparison.JudgeAmounts(function.before.self, function.after.self);
  };
  // The others have too few samples to pass the limit, however those fall.
  const auto candidates = static_cast<double>(
      std::ranges::count_if(functions, [&](const FunctionChange& function) {
        const Change self = self_of(function);
        return 100 * (self.before + self.after) > limit_percent;
      }));
  Regressions found = {limit_percent, exceeds(comparison.JudgeWhole(), 1)};
  for (const FunctionChange& function : functions) {
    if (exceeds(self_of(function), candidates)) {
      found.in_functions.push_back(function);
    }
  }
  return found;
}

}  // namespace cairn
