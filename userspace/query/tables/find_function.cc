#include "userspace/query/tables/find_function.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace cairn {
namespace {

constexpr size_t kCandidatesListed = 5;

}  // namespace

absl::StatusOr<std::vector<bool>> FindFunction(
    const CallTree& tree, const std::vector<FunctionAmounts>& sums,
    const std::string& asked) {
  std::vector<bool> chosen(tree.names.size());
  const auto choose = [&](auto matches) {
    std::map<absl::string_view, uint64_t> functions;
    for (size_t i = 0; i < chosen.size(); ++i) {
      chosen[i] = sums[i].total > 0 && matches(tree.names[i]);
      if (chosen[i]) functions[tree.names[i].function()] += sums[i].total;
    }
    return functions;
  };
  const auto is_exact = [&](const CallTree::Name& name) {
    return name.text == asked || name.function() == asked ||
           absl::StrCat(name.function(), " (", name.module, ")") == asked ||
           absl::StrCat(name.text, " (", name.module, ")") == asked;
  };
  const auto is_overload = [&](const CallTree::Name& name) {
    return absl::StartsWith(name.function(), asked + "(");
  };
  if (!choose(is_exact).empty() || !choose(is_overload).empty()) return chosen;

  const auto similar = choose([&](const CallTree::Name& name) {
    return absl::StrContains(name.function(), asked);
  });
  if (similar.size() == 1) return chosen;
  if (similar.empty()) {
    return absl::NotFoundError(
        absl::StrCat("no function '", asked,
                     "' is in the profile; 'cairn report --top 0' lists all"));
  }
  std::vector<std::pair<uint64_t, absl::string_view>> heaviest;
  heaviest.reserve(similar.size());
  for (const auto& [name, total] : similar) heaviest.emplace_back(total, name);
  std::ranges::sort(heaviest, std::greater());
  std::string message =
      absl::StrCat("'", asked, "' is part of ", similar.size(),
                   " names; choose one, such as");
  for (size_t i = 0; i < std::min(heaviest.size(), kCandidatesListed); ++i) {
    absl::StrAppend(&message, i == 0 ? " '" : ", '", heaviest[i].second, "'");
  }
  return absl::NotFoundError(message);
}

}  // namespace cairn
