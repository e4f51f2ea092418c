#include "userspace/query/annotate/short_names.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/text.h"

namespace cairn {

std::string ShortPlace(absl::string_view path, uint32_t line) {
  return absl::StrCat(ToPrintable(path.substr(path.rfind('/') + 1)), ":", line);
}

std::string WithoutTemplateArguments(absl::string_view function) {
  std::string kept;
  int depth = 0;
  for (const char c : function) {
    // Not Rust's "<T as Trait>::f", Python's "<lambda>" or "operator<".
    const bool follows_name = !kept.empty() && !kept.ends_with("operator") &&
                              (absl::ascii_isalnum(kept.back()) ||
                               absl::StrContains("_)]", kept.back()));
    if (c == '<' && (depth > 0 || follows_name)) {
      ++depth;
    } else if (depth == 0) {
      kept += c;
    } else if (c == '>') {
      --depth;
    }
  }
  return ToPrintable(depth == 0 ? kept : function);
}

}  // namespace cairn
