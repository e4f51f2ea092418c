#ifndef CAIRN_USERSPACE_FORMATS_SPEEDSCOPE_WRITER_H_
#define CAIRN_USERSPACE_FORMATS_SPEEDSCOPE_WRITER_H_

#include "absl/status/status.h"
#include "userspace/base/byte_sink.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/view.h"

namespace cairn {

// Speedscope's JSON: a "sampled" profile for each thread, the busiest first,
// with its samples in time order. Weights are the numbers of folded stacks.
absl::Status WriteSpeedscope(const Profile& profile, const View& view,
                             ByteSink& sink);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_SPEEDSCOPE_WRITER_H_
