// Pyroscope's own API. It stores or refuses each series of a request apart, and
// answers with one status for them all. Only the wording of its error says
// which ones failed, and a proxy may replace that. So a request holds one
// series, and the status is about that alone.

#include <protozero/pbf_writer.hpp>

#include "userspace/agent/push/protocol.h"
#include "userspace/base/clock.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/gzip.h"

namespace cairn {
namespace {

// Field numbers in push.proto and types.proto.
constexpr uint32_t kRequestSeriesField = 1;
constexpr uint32_t kSeriesLabelField = 1;
constexpr uint32_t kSeriesSampleField = 2;
constexpr uint32_t kLabelNameField = 1;
constexpr uint32_t kLabelValueField = 2;
constexpr uint32_t kRawProfileField = 1;

absl::StatusOr<std::string> EncodePush(const SplitProfile& /*split*/,
                                       const PushPart& part) {
  ASSIGN_OR_RETURN(const std::string gzipped, Gzip(part.pprof));
  std::string body;
  protozero::pbf_writer request(body);
  {
    // A nested message is finished when its writer goes.
    protozero::pbf_writer series(request, kRequestSeriesField);
    for (const auto& [name, value] : *part.labels) {
      protozero::pbf_writer label(series, kSeriesLabelField);
      label.add_string(kLabelNameField, name);
      label.add_string(kLabelValueField, value);
    }
    protozero::pbf_writer(series, kSeriesSampleField)
        .add_bytes(kRawProfileField, gzipped);
  }
  return body;
}

Verdict JudgePush(const PushReply& reply) {
  const int status = reply.status;
  if (status / 100 == 2) return {Verdict::kAccepted};
  if (status == 413) return {Verdict::kTooLarge, reply.problem};
  // Only these two find fault with the profile itself.
  if (status == 400 || status == 422) {
    return {Verdict::kRejected, reply.problem};
  }
  // A quota may be one service's, and a failed shard holds only some series.
  if (status == 429 || status / 100 == 5) {
    return {Verdict::kSeriesRefused, reply.problem};
  }
  // The rest is about the credentials or the URL, and someone can mend those.
  return {Verdict::kServerFailed, reply.problem};
}

}  // namespace

const PushProtocol& PyroscopeProtocol() {
  static const auto* const protocol =
      new PushProtocol{.destination = kToPyroscope,
                       .noun = "a push",
                       .plural = "pushes",
                       .verb = "pushing",
                       .path = "/push.v1.PusherService/Push",
                       .example_url = "http://pyroscope:4040",
                       .headers = {"Content-Type: application/proto",
                                   "Connect-Protocol-Version: 1"},
                       // An hour by the server's clock.
                       .oldest_ns = 3590 * kNanosPerSecond,
                       .encode = EncodePush,
                       .judge = JudgePush};
  return *protocol;
}

}  // namespace cairn
