#include "userspace/query/tables/causes.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/text.h"

namespace cairn {
namespace {

struct Lack {
  const char* heading;
  uint64_t Statistics::OfModule::* amount;
  Problem Module::* problem;
};

constexpr Lack kLacks[] = {
    {"No rules:", &Statistics::OfModule::stopped_walks, &Module::why_no_rules},
    {"No names:", &Statistics::OfModule::unnamed_frames,
     &Module::why_no_names}};

void AddRows(const Profile& profile, const Lack& lack,
             const std::vector<Statistics::OfModule>& modules,
             std::vector<TextRow>& rows) {
  std::vector<std::pair<Problem, std::vector<std::string>>> groups;
  for (const Statistics::OfModule& entry : modules) {
    const Module& module = profile.modules[entry.id];
    const Problem problem = module.*lack.problem;
    // JitHints knows each runtime's own flags.
    if (problem == Problem::kNone || problem == Problem::kJitUnreported)
      continue;
    auto group = std::ranges::find_if(
        groups, [&](const auto& known) { return known.first == problem; });
    if (group == groups.end()) group = groups.insert(group, {problem, {}});
    group->second.push_back(ToPrintable(module.basename()));
  }
  for (const auto& [problem, names] : groups) {
    const ProblemText text = Describe(problem);
    rows.push_back({lack.heading, absl::StrCat(absl::StrJoin(names, ", "), ": ",
                                               text.cause)});
    if (!text.cure.empty())
      rows.push_back({"", absl::StrCat("To fix it, ", text.cure)});
  }
}

}  // namespace

std::vector<TextRow> CauseRows(const Profile& profile,
                               const Statistics& statistics,
                               size_t most_modules) {
  std::vector<TextRow> rows;
  for (const Lack& lack : kLacks) {
    std::vector<Statistics::OfModule> worst = statistics.ModulesBy(lack.amount);
    worst.resize(std::min(worst.size(), most_modules));
    AddRows(profile, lack, worst, rows);
  }
  return rows;
}

}  // namespace cairn
