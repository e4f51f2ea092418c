#include "userspace/agent/pusher.h"

#include <algorithm>
#include <chrono>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/raw/reader.h"

namespace cairn {
namespace {

bool IsAccepted(const PushReply& reply) { return reply.status / 100 == 2; }

// The same request would get the same answer again.
bool IsRejected(const PushReply& reply) {
  constexpr int kTooManyRequests = 429;
  return reply.status / 100 == 4 && reply.status != kTooManyRequests;
}

}  // namespace

Pusher::Pusher(PusherOptions options, ProfileStore& store, PushClient client,
               Metrics& metrics, WarningSink say)
    : options_(options),
      store_(store),
      client_(std::move(client)),
      metrics_(metrics),
      say_(std::move(say)),
      thread_(&Pusher::Run, this) {}

Pusher::~Pusher() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ns_ = MonotonicNanos();
  }
  changed_.notify_one();
  thread_.join();
}

void Pusher::Wake() {
  const std::lock_guard lock(mutex_);
  has_work_ = true;
  changed_.notify_one();
}

void Pusher::Run() {
  std::minstd_rand random(UnixNanos());
  for (bool is_last = false; !is_last;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return has_work_ || is_stopping(); });
    has_work_ = false;
    is_last = is_stopping();
    lock.unlock();
    const std::optional<PushReply> failure = PushAll();
    if (!failure) continue;
    if (is_stopping()) return;

    pause_ns_ = std::clamp(2 * pause_ns_, options_.first_pause_ns,
                           options_.longest_pause_ns);
    // At random, so that a fleet does not come back all at once.
    const int64_t pause_ns = std::max(
        failure->retry_after_ns,
        std::uniform_int_distribution(pause_ns_ * 3 / 4, pause_ns_)(random));
    lock.lock();
    changed_.wait_for(lock, std::chrono::nanoseconds(pause_ns),
                      [&] { return is_stopping(); });
    has_work_ = true;
  }
}

std::optional<PushReply> Pusher::PushAll() {
  while (std::optional<ProfileStore::Unpushed> next = store_.OldestUnpushed()) {
    if (MonotonicNanos() - options_.flush_ns > stopped_ns_) break;
    if (std::optional<PushReply> failure = PushOne(*std::move(next))) {
      return failure;
    }
  }
  return std::nullopt;
}

absl::StatusOr<PushRequests> Pusher::RequestsOf(
    const absl::StatusOr<UniqueFd>& file) const {
  RETURN_IF_ERROR(file.status());
  ByteSource source = ByteSource::FromDescriptor(file->get());
  const std::optional<int64_t> start_unix_ns = PeekRawStart(source);
  if (start_unix_ns && *start_unix_ns < UnixNanos() - options_.oldest_ns) {
    return absl::DeadlineExceededError(
        "the server takes nothing older than an hour");
  }
  const auto drop_time = [](const ProfileInfo&, Sample& sample) {
    sample = sample.WithoutTime();
    return true;
  };
  ASSIGN_OR_RETURN(RawProfile raw, ReadRawProfile(source, drop_time));
  return EncodePushRequests(std::move(raw.profile), options_.limits);
}

std::optional<PushReply> Pusher::PushOne(ProfileStore::Unpushed unpushed) {
  const absl::StatusOr<PushRequests> requests = RequestsOf(unpushed.file);
  PushMark mark = unpushed.mark;
  while (requests.ok() && mark.requests < requests->bodies.size()) {
    PushReply reply = Send(requests->bodies[mark.requests]);
    if (IsAccepted(reply)) {
      metrics_.Add(Figure::kPushRequests, "accepted");
      if (!std::exchange(troubles_, {}).empty()) say_("pushing works again");
    } else if (IsRejected(reply)) {
      metrics_.Add(Figure::kPushRequests, "rejected");
      SayOnce(absl::StrCat(reply.status),
              "a push was rejected, and is not tried again: " + reply.problem);
    } else {
      metrics_.Add(Figure::kPushRequests, "retried");
      SayOnce(absl::StrCat(reply.status),
              "a push failed, and waits in the spool: " + reply.problem);
      return reply;
    }
    pause_ns_ = 0;
    if (++mark.requests < requests->bodies.size()) store_.SetMark(mark);
  }
  if (requests.ok()) {
    metrics_.Add(Figure::kPushRequests, "too_large", requests->too_large);
  } else {
    const char* cause =
        absl::IsDeadlineExceeded(requests.status()) ? "too_old" : "unreadable";
    metrics_.Add(Figure::kUnpushedProfiles, cause);
    SayOnce(cause, absl::StrCat("profile ", mark.number, " is not pushed: ",
                                requests.status().message()));
  }
  store_.SetMark({mark.number + 1});
  return std::nullopt;
}

PushReply Pusher::Send(const std::string& body) const {
  const int64_t sent_ns = MonotonicNanos();
  return client_(body, [&] {
    const int64_t now = MonotonicNanos();
    const int64_t stopped_ns = stopped_ns_;
    return now - options_.last_answer_ns > std::max(sent_ns, stopped_ns) ||
           now - options_.flush_ns > stopped_ns;
  });
}

// An outage is one line in the log, however long it lasts.
void Pusher::SayOnce(const std::string& kind, const std::string& text) {
  if (troubles_.insert(kind).second) say_("warning: " + text);
}

}  // namespace cairn
