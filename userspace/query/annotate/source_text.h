#ifndef CAIRN_USERSPACE_QUERY_ANNOTATE_SOURCE_TEXT_H_
#define CAIRN_USERSPACE_QUERY_ANNOTATE_SOURCE_TEXT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace cairn {

// The lines of a source file, whose bytes may be anything.
class SourceText {
 public:
  explicit SourceText(std::string bytes);

  uint32_t line_count() const { return starts_.size(); }
  // Fit for a terminal: printable, with tabs expanded, and cut if very long.
  // Numbers start at 1. Empty if there is no such line.
  std::string Line(uint32_t number) const;

 private:
  std::string bytes_;
  std::vector<size_t> starts_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_ANNOTATE_SOURCE_TEXT_H_
