#ifndef CAIRN_USERSPACE_AGENT_PUSH_SERIES_LABELS_H_
#define CAIRN_USERSPACE_AGENT_PUSH_SERIES_LABELS_H_

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"
#include "userspace/agent/labels.h"
#include "userspace/profile/profile.h"

namespace cairn {

// The labels under which a server is to store a thread's samples: its own, the
// profile's, "process" and "service_name". A server keeps a series for each set
// of labels, so what changes with each task or connection is left out.
LabelSet SeriesLabels(const Profile& profile, const Thread& thread);

// Pyroscope cuts long text at any byte, and then refuses it as broken UTF-8.
std::string ValidTextWithin(absl::string_view bytes, size_t limit);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUSH_SERIES_LABELS_H_
