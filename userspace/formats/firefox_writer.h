#ifndef CAIRN_USERSPACE_FORMATS_FIREFOX_WRITER_H_
#define CAIRN_USERSPACE_FORMATS_FIREFOX_WRITER_H_

#include "absl/status/status.h"
#include "userspace/base/byte_sink.h"
#include "userspace/base/errors.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/view.h"

namespace cairn {

// Gecko JSON, which the Firefox Profiler and Perfetto open: a track for each
// thread, and a category with a colour for each kind of frame.
//
// Its samples have no weight. So each stands for one fixed amount of the
// metric, and a heavier sample of ours is repeated. `warn` hears what that
// amount is, unless it is one sample or one count.
absl::Status WriteFirefox(const Profile& profile, const View& view,
                          const WarningSink& warn, ByteSink& sink);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_FIREFOX_WRITER_H_
