// A workload whose samples fall on many addresses under deep inlining.
#include <algorithm>
#include <ctime>
#include <map>
#include <regex>
#include <string>
#include <vector>

int main() {  // NOLINT(bugprone-exception-escape): an abort is fine here.
  std::map<std::string, int> counts;
  for (unsigned round = 0; clock() < 3 * CLOCKS_PER_SEC; ++round) {
    const std::regex pattern("([a-z]+)-([0-9]{2," +
                             std::to_string(round % 7 + 2) + "})");
    std::vector<std::string> lines;
    lines.reserve(20);
    for (unsigned i = 0; i < 20; ++i) {
      lines.push_back("item-" + std::to_string(round * 2654435761U + i));
    }
    std::sort(lines.rbegin(), lines.rend());
    for (const std::string& line : lines) {
      std::smatch match;
      if (std::regex_search(line, match, pattern)) ++counts[match[2]];
    }
  }
  return counts.empty() ? 1 : 0;
}
