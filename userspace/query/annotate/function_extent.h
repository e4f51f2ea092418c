#ifndef CAIRN_USERSPACE_QUERY_ANNOTATE_FUNCTION_EXTENT_H_
#define CAIRN_USERSPACE_QUERY_ANNOTATE_FUNCTION_EXTENT_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "userspace/query/annotate/source_text.h"

namespace cairn {

struct LineRange {
  uint32_t first = 0;
  uint32_t last = 0;
};

// The lines that a function takes up in `text`, which include `sampled`.
//
// A profile has no function's last line. For some languages `declaration_line`
// is only the first line with code, or 0. So this goes by the name and by
// indentation. A mistake costs no share: it only shows more or fewer lines
// without samples.
LineRange FunctionExtent(const SourceText& text, absl::string_view name,
                         uint32_t declaration_line, LineRange sampled);

// How many lines are shown around a sample where no function's extent is known.
inline constexpr uint32_t kNeighbours = 3;

// `range`, which lies in `text`, with up to `lines` more on each side.
LineRange Widen(const SourceText& text, LineRange range, uint32_t lines);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_ANNOTATE_FUNCTION_EXTENT_H_
