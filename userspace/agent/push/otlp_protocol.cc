// OpenTelemetry's protocol, as protobuf over HTTP. A request could hold many
// series. But Pyroscope stores them in turn, and stops at the first that it
// refuses, with a status that forbids a retry. So a request holds one.

#include <protozero/exception.hpp>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/agent/push/protocol.h"
#include "userspace/base/text.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/otlp/schema.h"
#include "userspace/formats/otlp/writer.h"
#include "userspace/formats/pprof/message.h"

namespace cairn {
namespace {

// The labels that OpenTelemetry's semantic conventions have a name for.
constexpr std::pair<const char*, const char*> kConventionalNames[] = {
    {kServiceLabel, "service.name"},
    {kHostLabel, "host.name"},
    {kProcessLabel, "process.executable.name"},
    {kCgroupLabel, "process.linux.cgroup"},
    {kContainerIdLabel, "container.id"},
    {kPodUidLabel, "k8s.pod.uid"},
    {kNamespaceLabel, "k8s.namespace.name"},
    {kPodLabel, "k8s.pod.name"},
};
// OTLP forbids a retry after any other status. 0 is no answer.
constexpr int kRetriedOtlpStatuses[] = {0, 429, 502, 503, 504};

LabelSet ToResourceAttributes(LabelSet labels) {
  const auto rename = [&](const char* label, const char* attribute) {
    if (auto node = labels.extract(label)) labels[attribute] = node.mapped();
  };
  labels.erase(kProfileTypeLabel);
  rename(kContainerLabel,
         labels.contains(kPodLabel) ? "k8s.container.name" : "container.name");
  for (const auto& [label, name] : kConventionalNames) rename(label, name);
  return labels;
}

absl::StatusOr<std::string> EncodeExport(const SplitProfile& split,
                                         const PushPart& part) {
  return Gzip(EncodeOtlp(split.profile(), {ToResourceAttributes(*part.labels),
                                           part.samples, split.StartOf(part)}));
}

// Empty if there is none, or if the message is no protobuf.
absl::string_view BytesOfField(absl::string_view message, uint32_t wanted) {
  absl::string_view found;
  try {
    pprof::NumbersOf(message, [&](uint32_t field, absl::string_view bytes) {
      if (field == wanted) found = bytes;
    });
  } catch (const protozero::exception&) {
    return {};
  }
  return found;
}

uint64_t CountRejected(absl::string_view partial_success) {
  try {
    return pprof::NumbersOf(
        partial_success)[otlp::PartialSuccessField::kRejectedProfiles];
  } catch (const protozero::exception&) {
    return 0;
  }
}

// `problem` quotes the body with its secrets hidden, so a message that is whole
// in there has none, and can be shown without the protobuf around it.
std::string ExplainExport(const PushReply& reply, absl::string_view message) {
  return ToPrintable(!message.empty() &&
                             absl::StrContains(reply.problem, message)
                         ? absl::StrCat("HTTP ", reply.status, " ", message)
                         : reply.problem);
}

Verdict JudgeExport(const PushReply& reply) {
  if (reply.status / 100 != 2) {
    return {absl::c_linear_search(kRetriedOtlpStatuses, reply.status)
                ? Verdict::kServerFailed
                : Verdict::kRejected,
            ExplainExport(
                reply, BytesOfField(reply.body, otlp::StatusField::kMessage))};
  }
  const absl::string_view partial =
      BytesOfField(reply.body, otlp::ResponseField::kPartialSuccess);
  const absl::string_view message =
      BytesOfField(partial, otlp::PartialSuccessField::kMessage);
  if (CountRejected(partial) > 0) {
    return {Verdict::kPartlyRejected, ExplainExport(reply, message)};
  }
  return {Verdict::kAccepted,
          message.empty() ? "" : ExplainExport(reply, message)};
}

}  // namespace

const PushProtocol& OtlpProtocol() {
  static const auto* const protocol =
      new PushProtocol{.destination = kToOtlp,
                       .noun = "an OTLP export",
                       .plural = "OTLP exports",
                       .verb = "exporting OTLP",
                       .path = "/v1development/profiles",
                       .example_url = "http://collector:4318",
                       .headers = {"Content-Type: application/x-protobuf",
                                   "Content-Encoding: gzip"},
                       .encode = EncodeExport,
                       .judge = JudgeExport};
  return *protocol;
}

}  // namespace cairn
