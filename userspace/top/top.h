#ifndef CAIRN_USERSPACE_TOP_TOP_H_
#define CAIRN_USERSPACE_TOP_TOP_H_

#include <cstddef>
#include <optional>

#include "absl/status/statusor.h"
#include "userspace/recorder/session.h"
#include "userspace/top/recent_samples.h"

namespace cairn {

struct TopOptions {
  SessionOptions session;
  LiveView live;
  Grouping by;
  RankOrder order = RankOrder::kBySelf;
  std::optional<size_t> window_seconds;
  size_t rows = 0;  // Of a plain table.
};

// Shows the hottest functions and processes each second: on the whole screen,
// or as plain tables if there is no terminal. Returns the command's exit
// status.
absl::StatusOr<int> RunTop(TopOptions options);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TOP_TOP_H_
