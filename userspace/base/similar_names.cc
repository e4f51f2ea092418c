#include "userspace/base/similar_names.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace cairn {
namespace {

constexpr size_t kMostSuggestions = 3;
// Anything shorter is a part of too many names.
constexpr size_t kShortestPart = 3;

}  // namespace

size_t EditDistance(absl::string_view from, absl::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter != to[i - 1]);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::vector<std::string> SimilarNames(absl::string_view typed,
                                      const std::set<std::string>& names) {
  const std::string wanted = absl::AsciiStrToLower(typed);
  const size_t most_slips = wanted.size() < 5 ? 1 : 2;
  std::set<std::pair<size_t, std::string>> by_distance;
  for (const std::string& name : names) {
    const std::string lower = absl::AsciiStrToLower(name);
    const size_t distance = EditDistance(wanted, lower);
    const bool overlaps =
        std::min(wanted.size(), lower.size()) >= kShortestPart &&
        (absl::StrContains(lower, wanted) || wanted.starts_with(lower));
    if (distance <= most_slips || overlaps) by_distance.emplace(distance, name);
  }
  std::vector<std::string> similar;
  for (const auto& [distance, name] : by_distance) {
    if (similar.size() < kMostSuggestions) similar.push_back(name);
  }
  return similar;
}

std::string DidYouMean(const std::vector<std::string>& names) {
  if (names.empty()) return "";
  std::string text = "; did you mean " + names[0];
  for (size_t i = 1; i < names.size(); ++i) {
    absl::StrAppend(&text, i + 1 == names.size() ? " or " : ", ", names[i]);
  }
  return text + "?";
}

}  // namespace cairn
