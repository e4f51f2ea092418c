#ifndef CAIRN_USERSPACE_AGENT_HTTP_ROUTES_H_
#define CAIRN_USERSPACE_AGENT_HTTP_ROUTES_H_

#include <atomic>
#include <cstdint>

#include "userspace/agent/http/http_server.h"
#include "userspace/agent/http/scrapes.h"
#include "userspace/agent/metrics.h"

namespace cairn {

// What --listen serves. Thread-safe.
struct Routes {
  HttpResponse operator()(const HttpRequest& request) const;

  Scrapes& scrapes;
  Metrics& metrics;
  // When the ring was last drained, on the monotonic clock.
  const std::atomic<int64_t>& drained_ns;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_HTTP_ROUTES_H_
