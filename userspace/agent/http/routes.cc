#include "userspace/agent/http/routes.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "userspace/agent/unnamed_frames.h"
#include "userspace/base/clock.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/pprof/writer.h"
#include "userspace/query/frames/frame_choice.h"

namespace cairn {
namespace {

constexpr int kLongestScrapeSeconds = 300;
constexpr int64_t kStalledAfterNs = 30 * kNanosPerSecond;

absl::StatusOr<std::string> ToGzippedPprof(Profile&& profile) {
  ChooseFrames(FrameChoice::kMixed, profile);
  NameEveryFrame(profile);
  return Gzip(EncodePprof(profile));
}

absl::StatusOr<std::string> TakePprof(const HttpRequest& request,
                                      Scrapes& scrapes) {
  int seconds = 0;
  if (!absl::SimpleAtoi(request.parameter("seconds").value_or("30"),
                        &seconds) ||
      seconds < 1 || seconds > kLongestScrapeSeconds) {
    return absl::InvalidArgumentError(absl::StrCat(
        "seconds must be a whole number from 1 to ", kLongestScrapeSeconds));
  }
  return scrapes.Collect(seconds * kNanosPerSecond, ToGzippedPprof,
                         request.is_abandoned);
}

HttpResponse ServeProfile(const HttpRequest& request, Scrapes& scrapes,
                          Metrics& metrics) {
  absl::StatusOr<std::string> pprof = TakePprof(request, scrapes);
  if (pprof.ok()) {
    metrics.Add(Figure::kScrapes, "served");
    return {200, *std::move(pprof), "application/octet-stream"};
  }
  const absl::Status& error = pprof.status();
  metrics.Add(Figure::kScrapes,
              absl::IsCancelled(error) ? "abandoned" : "refused");
  HttpResponse response = {503, absl::StrCat(error.message(), "\n")};
  if (absl::IsInvalidArgument(error)) response.status = 400;
  if (absl::IsResourceExhausted(error)) response.status = 429;
  return response;
}

}  // namespace

HttpResponse Routes::operator()(const HttpRequest& request) const {
  if (request.path == "/debug/pprof/profile") {
    return ServeProfile(request, scrapes, metrics);
  }
  if (request.path == "/metrics") {
    return {200, metrics.Render(), "text/plain; version=0.0.4; charset=utf-8"};
  }
  if (request.path == "/healthz") {
    if (MonotonicNanos() - drained_ns < kStalledAfterNs) return {200, "ok\n"};
    return {503, "sampling has stalled\n"};
  }
  return {
      request.path == "/" ? 200 : 404,
      "cairn serves:\n/debug/pprof/profile?seconds=N\n/metrics\n/healthz\n"};
}

}  // namespace cairn
