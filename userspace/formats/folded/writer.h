#ifndef CAIRN_USERSPACE_FORMATS_FOLDED_WRITER_H_
#define CAIRN_USERSPACE_FORMATS_FOLDED_WRITER_H_

#include "absl/status/status.h"
#include "userspace/base/byte_sink.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/view.h"

namespace cairn {

// One line for each distinct stack, in byte order: "process;main;work 41".
absl::Status WriteFolded(const Profile& profile, const View& view,
                         ByteSink& sink);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_FOLDED_WRITER_H_
