#ifndef CAIRN_USERSPACE_FORMATS_FOREIGN_H_
#define CAIRN_USERSPACE_FORMATS_FOREIGN_H_

#include "absl/strings/string_view.h"

namespace cairn {

// What a file that cairn could not read is, and how to convert it; empty if its
// head is of no kind that we know.
absl::string_view DescribeForeignFile(absl::string_view head);

// The same for pprof's legacy text alone. It must be looked for first, since
// "goroutine profile: total 4" is also a line of folded stacks.
absl::string_view DescribeLegacyPprof(absl::string_view head);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_FOREIGN_H_
