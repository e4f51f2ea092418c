#ifndef CAIRN_USERSPACE_FORMATS_HTML_HTML_WRITER_H_
#define CAIRN_USERSPACE_FORMATS_HTML_HTML_WRITER_H_

#include <string>

#include "absl/status/status.h"
#include "userspace/base/byte_sink.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/comparison.h"
#include "userspace/profile/views/view.h"

namespace cairn {

// An interactive flame graph in one file that needs no network. It opens on the
// view's metric, and offers the others that `profile` has.
absl::Status WriteHtml(const Profile& profile, const View& view,
                       ByteSink& sink);

// The same page in red and blue. `title` is printable.
absl::Status WriteHtmlComparison(const Comparison& comparison,
                                 const std::string& title, ByteSink& sink);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_HTML_HTML_WRITER_H_
