#ifndef CAIRN_USERSPACE_FORMATS_FOLDED_LINE_H_
#define CAIRN_USERSPACE_FORMATS_FOLDED_LINE_H_

// What the lines of folded text say, one by one and as a whole.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace cairn::folded {

struct Count {
  uint64_t Rounded() const;

  uint64_t whole = 0;
  uint64_t fraction = 0;  // Its part of kWholeSample.
};

struct Line {
  absl::string_view names;  // Joined by ';'.
  Count count;
};

// Whether it is blank or a comment.
bool SaysNothing(absl::string_view line);

// Takes the last word for the count.
absl::StatusOr<Line> SplitLine(absl::string_view line);

// What only the first lines together can tell.
struct Layout {
  // The lines above the first stack, such as "Sampling... Hit Ctrl-C to end."
  uint64_t banner_lines = 0;
  std::string first_banner_line;
  // Whether each line ends in two counts, as those of difffolded.pl do.
  bool has_two_counts = false;
  // Guesses that a user should hear of.
  std::vector<std::string> doubts;
};

Layout FindLayout(absl::string_view head);

}  // namespace cairn::folded

#endif  // CAIRN_USERSPACE_FORMATS_FOLDED_LINE_H_
