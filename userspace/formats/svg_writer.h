#ifndef CAIRN_USERSPACE_FORMATS_SVG_WRITER_H_
#define CAIRN_USERSPACE_FORMATS_SVG_WRITER_H_

#include <string>

#include "absl/status/status.h"
#include "userspace/base/byte_sink.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/comparison.h"
#include "userspace/profile/views/view.h"

namespace cairn {

// A flame graph as a picture with tooltips. It has no script, so that it shows
// wherever images do.
absl::Status WriteSvg(const Profile& profile, const View& view, ByteSink& sink);

// Widths are those after; red grew and blue shrank. `title` is printable.
absl::Status WriteSvgComparison(const Comparison& comparison,
                                const std::string& title, ByteSink& sink);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_SVG_WRITER_H_
