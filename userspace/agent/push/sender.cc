#include "userspace/agent/push/sender.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "userspace/agent/push/counted_mark.h"
#include "userspace/base/clock.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/raw/reader.h"

namespace cairn {
namespace {

// One answer does not say whether a series or the whole server is in trouble.
// This many refusals, with nothing accepted in between, are taken for an
// outage.
constexpr int kRefusalsOfAnOutage = 3;
// If the rest of a profile would take longer, more connections are opened.
constexpr int64_t kProfilePaceNs = kNanosPerSecond;

size_t SeriesKeyOf(const LabelSet& labels) { return absl::HashOf(labels); }

}  // namespace

Sender::Sender(const PushProtocol& protocol, const PushLimits& limits,
               Connections connections, IsOverdue is_overdue,
               ProfileStore& store, Metrics& metrics, WarningSink say)
    : protocol_(protocol),
      destination_(protocol.destination),
      limits_(limits),
      connections_(std::move(connections)),
      is_overdue_(std::move(is_overdue)),
      store_(store),
      metrics_(metrics),
      say_(std::move(say)) {}

SendOutcome Sender::Survey(const ProfileStore::Unpushed& unpushed) {
  return End(Begin(unpushed));
}

SendOutcome Sender::Send(const ProfileStore::Unpushed& unpushed,
                         SeriesSet& refused, Patience patience) {
  Attempt attempt = Begin(unpushed);
  attempt.patience = patience;
  if (attempt.split) Plan(attempt, refused);
  while (!attempt.queue.empty() && attempt.outcome.stop == SendOutcome::kNone) {
    SendNext(attempt, refused);
  }
  return End(std::move(attempt));
}

absl::StatusOr<Profile> Sender::Read(
    const absl::StatusOr<UniqueFd>& file) const {
  RETURN_IF_ERROR(file.status());
  ByteSource source = ByteSource::FromDescriptor(file->get());
  const std::optional<int64_t> start_unix_ns = PeekRawStart(source);
  if (start_unix_ns && protocol_.oldest_ns &&
      *start_unix_ns < UnixNanos() - *protocol_.oldest_ns) {
    return absl::DeadlineExceededError(
        "the server takes nothing older than an hour");
  }
  const auto drop_time = [](const ProfileInfo&, Sample& sample) {
    sample = sample.WithoutTime();
    return true;
  };
  ASSIGN_OR_RETURN(RawProfile raw, ReadRawProfile(source, drop_time));
  return std::move(raw.profile);
}

// The attempt has no `split` if the profile cannot be read.
Sender::Attempt Sender::Begin(const ProfileStore::Unpushed& unpushed) {
  const PushMark& mark = unpushed.mark;
  Attempt attempt = {mark.number, SentSamples(unpushed.sent)};
  // A shortage of descriptors or memory is temporary, so try again later.
  if (absl::IsResourceExhausted(unpushed.file.status())) {
    SayOnce("shortage", absl::StrCat("a profile waits in the spool: ",
                                     unpushed.file.status().message()));
    attempt.outcome.stop = SendOutcome::kServerFailed;
    return attempt;
  }
  absl::StatusOr<Profile> profile = Read(unpushed.file);
  if (!profile.ok()) {
    const char* cause =
        absl::IsDeadlineExceeded(profile.status()) ? "too_old" : "unreadable";
    CountDropped(mark.number, cause);
    SayOnce(cause, absl::StrCat("profile ", mark.number, " is not pushed: ",
                                profile.status().message()));
    return attempt;
  }
  if (mark.is_mid_profile()) {
    AddCountedRequests(*profile, mark, limits_, attempt.sent);
  }
  attempt.split = std::make_unique<SplitProfile>(*std::move(profile), limits_);
  return attempt;
}

void Sender::Plan(Attempt& attempt, const SeriesSet& refused) {
  for (const auto& [labels, samples] : attempt.split->series()) {
    if (refused.contains(SeriesKeyOf(labels)) ||
        attempt.sent.CountAmong(samples) == samples.size()) {
      continue;
    }
    for (PushPart& part : attempt.split->PartsOf(labels)) {
      AddUnsent(attempt, std::move(part));
    }
  }
}

void Sender::AddUnsent(Attempt& attempt, PushPart part) {
  const size_t sent = attempt.sent.CountAmong(part.samples);
  if (sent == part.samples.size()) return;
  if (sent > 0) {
    for (PushPart& half : attempt.split->Halve(part)) {
      AddUnsent(attempt, std::move(half));
    }
  } else if (part.CountBytes() > limits_.most_request_bytes) {
    metrics_.Add(destination_.requests, "too_large");
    CountDropped(attempt.number, "too_large");
    attempt.sent.Add(part.samples);
  } else {
    attempt.queue.push_back(std::move(part));
  }
}

std::vector<PushPart> Sender::TakeNext(Attempt& attempt,
                                       const SeriesSet& refused) {
  std::vector<PushPart> requests;
  while (!attempt.queue.empty() && requests.size() < connections_.size()) {
    PushPart part = std::move(attempt.queue.front());
    attempt.queue.pop_front();
    if (refused.contains(SeriesKeyOf(*part.labels))) continue;
    if (part.samples.size() > 1 &&
        part.pprof.size() >= attempt.too_large_bytes) {
      QueueHalves(attempt, part);
    } else {
      requests.push_back(std::move(part));
    }
  }
  return requests;
}

void Sender::SendNext(Attempt& attempt, SeriesSet& refused) {
  SendOutcome& outcome = attempt.outcome;
  const std::vector<PushPart> requests = TakeNext(attempt, refused);
  std::vector<std::string> bodies;
  for (const PushPart& part : requests) {
    absl::StatusOr<std::string> body = protocol_.encode(*attempt.split, part);
    if (!body.ok()) break;  // Compressing ran out of memory.
    bodies.push_back(*std::move(body));
  }
  const int64_t sent_ns = MonotonicNanos();
  if (bodies.size() < requests.size() || is_overdue_(sent_ns)) {
    outcome.stop = SendOutcome::kServerFailed;
    return;
  }
  const std::vector<PushReply> replies =
      connections_.Send(bodies, [&] { return is_overdue_(sent_ns); });
  const int64_t took_ns = MonotonicNanos() - sent_ns;
  for (size_t i = 0; i < replies.size(); ++i) {
    Settle(attempt, requests[i], replies[i], refused);
  }
  store_.SetSent(destination_, attempt.number, attempt.sent.bits());

  if (refusals_in_a_row_ >= kRefusalsOfAnOutage) {
    outcome.stop = std::max(outcome.stop, SendOutcome::kManyRefused);
  }
  const auto rounds_left =
      static_cast<int64_t>(attempt.queue.size() / connections_.size());
  if (outcome.stop != SendOutcome::kNone) {
    refusals_in_a_row_ = 0;
    connections_.ShrinkToOne();
  } else if (rounds_left * took_ns > kProfilePaceNs) {
    connections_.Grow();
  }
}

void Sender::Settle(Attempt& attempt, const PushPart& part,
                    const PushReply& reply, SeriesSet& refused) {
  SendOutcome& outcome = attempt.outcome;
  const Verdict verdict = protocol_.judge(reply);
  const auto report = [&](const char* result, absl::string_view what) {
    metrics_.Add(destination_.requests, result);
    if (verdict.why.empty() && verdict.kind == Verdict::kAccepted) return;
    outcome.has_trouble = true;
    SayOnce(
        absl::StrCat(result, reply.status),
        absl::StrCat(protocol_.noun, " ", what, ": ", verdict.why,
                     verdict.kind == Verdict::kServerFailed
                         ? ""
                         : absl::StrCat(" (service ",
                                        part.labels->at(kServiceLabel), ")")));
  };
  const bool is_too_large = verdict.kind == Verdict::kTooLarge;
  if (is_too_large && part.samples.size() > 1) {
    metrics_.Add(destination_.requests, "split");
    attempt.too_large_bytes =
        std::min(attempt.too_large_bytes, part.pprof.size());
    return QueueHalves(attempt, part);
  }
  switch (verdict.kind) {
    case Verdict::kSeriesRefused:
      refused.insert(SeriesKeyOf(*part.labels));
      if (reply.retry_after_ns > 0) {
        outcome.not_before_ns[SeriesKeyOf(*part.labels)] =
            MonotonicNanos() + reply.retry_after_ns;
      }
      if (attempt.patience == kStopIfManyAreRefused) ++refusals_in_a_row_;
      return report("retried", "failed, and waits in the spool");
    case Verdict::kServerFailed:
      outcome.retry_after_ns =
          std::max(outcome.retry_after_ns, reply.retry_after_ns);
      outcome.stop = SendOutcome::kServerFailed;
      return report("retried", "failed, and waits in the spool");
    case Verdict::kAccepted:
      outcome.has_accepted = true;
      report("accepted", "was accepted with a warning");
      break;
    case Verdict::kPartlyRejected:
      outcome.has_accepted = true;
      CountDropped(attempt.number, "rejected");
      report("partial", "was rejected in part, and is not tried again");
      break;
    case Verdict::kRejected:
    case Verdict::kTooLarge:
      CountDropped(attempt.number, is_too_large ? "too_large" : "rejected");
      report("rejected", "was rejected, and is not tried again");
      break;
  }
  refusals_in_a_row_ = 0;
  attempt.sent.Add(part.samples);
}

void Sender::QueueHalves(Attempt& attempt, const PushPart& part) {
  auto [first, second] = attempt.split->Halve(part);
  attempt.queue.push_front(std::move(second));
  attempt.queue.push_front(std::move(first));
}

SendOutcome Sender::End(Attempt attempt) {
  SendOutcome& outcome = attempt.outcome;
  if (outcome.stop != SendOutcome::kNone) return outcome;
  if (attempt.split) {
    for (const auto& [labels, samples] : attempt.split->series()) {
      if (attempt.sent.CountAmong(samples) == samples.size()) continue;
      outcome.waiting.insert(SeriesKeyOf(labels));
    }
  }
  if (outcome.waiting.empty()) {
    store_.Finish(destination_, attempt.number);
    counted_.erase(attempt.number);
  } else {
    store_.SetSent(destination_, attempt.number, attempt.sent.bits());
    store_.SetAside(destination_, attempt.number);
  }
  return outcome;
}

// A profile counts once, whether some or all of it is lost.
void Sender::CountDropped(uint64_t profile, const char* cause) {
  if (counted_.insert(profile).second) {
    metrics_.Add(destination_.dropped_profiles, cause);
  }
}

// An outage is one line in the log, however long it lasts.
void Sender::SayOnce(const std::string& kind, const std::string& text) {
  if (troubles_.insert(kind).second) say_("warning: " + text);
}

void Sender::SayRecovered() {
  if (std::exchange(troubles_, {}).empty()) return;
  say_(absl::StrCat(protocol_.verb, " works again"));
}

}  // namespace cairn
