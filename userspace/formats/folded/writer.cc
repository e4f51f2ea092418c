#include "userspace/formats/folded/writer.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "userspace/formats/text_writer.h"
#include "userspace/profile/views/call_tree.h"

namespace cairn {
namespace {

// A node's own line, or all the lines below it. The two are sorted as separate
// pieces, since a sibling can come between them in byte order: "f 5", then
// "f.cold 2", then "f;g 1".
struct FoldedPiece {
  std::string text;  // "f 5" or "f;"
  size_t prefix_length;
  uint32_t node;
};

}  // namespace

absl::Status WriteFolded(const Profile& profile, const View& view,
                         ByteSink& sink) {
  const Measure measure(profile, view.metric);
  const CallTree tree = BuildCallTree({&profile}, view, Spelling::kFolded);
  const std::vector<uint64_t> numbers =
      measure.ToUnits(tree.SelfAmounts(profile, measure));

  TextWriter out(sink);
  std::string line;
  std::vector<FoldedPiece> pending;
  const auto push_children = [&](uint32_t parent) {
    const size_t first = pending.size();
    for (uint32_t i = parent + 1; i < tree.nodes[parent].end;
         i = tree.nodes[i].end) {
      if (numbers[i] != 0) {
        pending.push_back(
            {absl::StrCat(tree.text(i), " ", numbers[i]), line.size(), i});
      }
      if (tree.nodes[i].end > i + 1) {
        pending.push_back({absl::StrCat(tree.text(i), ";"), line.size(), i});
      }
    }
    std::ranges::sort(pending.begin() + first, pending.end(), std::greater(),
                      &FoldedPiece::text);
  };
  push_children(0);
  while (!pending.empty()) {
    const FoldedPiece piece = std::move(pending.back());
    pending.pop_back();
    line.resize(piece.prefix_length);
    line += piece.text;
    if (line.ends_with(';')) {
      push_children(piece.node);
    } else {
      out.Write(line, "\n");
    }
  }
  return out.Finish();
}

}  // namespace cairn
