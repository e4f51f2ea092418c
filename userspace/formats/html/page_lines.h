#ifndef CAIRN_USERSPACE_FORMATS_HTML_PAGE_LINES_H_
#define CAIRN_USERSPACE_FORMATS_HTML_PAGE_LINES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "userspace/profile/views/call_tree.h"

namespace cairn {

// What the samples of one kind spent at one source line of a function. It is
// summed over all threads and times, so that the number of these follows the
// size of the program and not the length of the recording.
struct PageLine {
  uint32_t name = 0;  // The function, in the page's tree.
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t series = 0;  // A SampleKind.
  uint64_t self = 0;
  uint64_t total = 0;  // With what it calls. A recursive stack counts once.
};

struct PageLines {
  std::vector<std::string> files;  // Printable.
  std::vector<PageLine> lines;     // Sorted by name.
};

// `tree` was built from `profile` and `view`. Amounts are those of PageAmount.
PageLines MakePageLines(const Profile& profile, const View& view,
                        const CallTree& tree, const Measure& cpu);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_HTML_PAGE_LINES_H_
