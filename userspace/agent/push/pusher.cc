#include "userspace/agent/push/pusher.h"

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

bool IsTooLarge(const PushReply& reply) { return reply.status == 413; }

// Only these two find fault with the profile itself. Any other answer is about
// the credentials, the URL or the server, and someone can mend those.
bool IsRejected(const PushReply& reply) {
  return reply.status == 400 || reply.status == 422;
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
    if (is_out_of_time()) break;
    if (std::optional<PushReply> failure = PushOne(*next)) return failure;
  }
  return std::nullopt;
}

absl::StatusOr<std::unique_ptr<PushRequests>> Pusher::RequestsOf(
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
  return PushRequests::Encode(std::move(raw.profile), options_.limits);
}

std::optional<PushReply> Pusher::PushOne(
    const ProfileStore::Unpushed& unpushed) {
  const uint64_t number = unpushed.mark.number;
  // A shortage of descriptors or memory is temporary, so try again later.
  if (absl::IsResourceExhausted(unpushed.file.status())) {
    SayOnce("shortage", absl::StrCat("a profile waits in the spool: ",
                                     unpushed.file.status().message()));
    return PushReply();
  }
  const auto requests = RequestsOf(unpushed.file);
  if (!requests.ok()) {
    const char* cause =
        absl::IsDeadlineExceeded(requests.status()) ? "too_old" : "unreadable";
    CountDropped(number, cause);
    SayOnce(cause, absl::StrCat("profile ", number, " is not pushed: ",
                                requests.status().message()));
    store_.SetMark({number + 1});
    return std::nullopt;
  }

  Progress progress = {**requests, unpushed.mark};
  const std::vector<PushRequest>& all = progress.requests.all();
  while (progress.mark.requests < all.size()) {
    if (auto failure = PushPiece(progress, all[progress.mark.requests], 0)) {
      return failure;
    }
    progress.mark = {number, progress.mark.requests + 1};
    if (progress.mark.requests < all.size()) store_.SetMark(progress.mark);
  }
  if (const size_t stacks = progress.requests.too_large(); stacks > 0) {
    metrics_.Add(Figure::kPushRequests, "too_large", stacks);
    CountDropped(number, "too_large");
  }
  store_.SetMark({number + 1});
  return std::nullopt;
}

std::optional<PushReply> Pusher::PushPiece(Progress& progress,
                                           const PushRequest& piece,
                                           size_t first_sample) {
  const size_t samples = piece.CountSamples();
  PushMark& mark = progress.mark;
  if (first_sample + samples <= mark.samples) return std::nullopt;
  const bool is_partly_done = first_sample < mark.samples;
  if (is_partly_done ||
      (samples > 1 && piece.body.size() >= progress.refused_bytes)) {
    return PushHalves(progress, piece, first_sample);
  }
  if (is_out_of_time()) return PushReply();

  PushReply reply = Send(piece.body);
  const std::string kind = absl::StrCat(reply.status);
  if (IsAccepted(reply)) {
    metrics_.Add(Figure::kPushRequests, "accepted");
    if (!std::exchange(troubles_, {}).empty()) say_("pushing works again");
  } else if (IsTooLarge(reply) && samples > 1) {
    metrics_.Add(Figure::kPushRequests, "split");
    progress.refused_bytes = piece.body.size();
    return PushHalves(progress, piece, first_sample);
  } else if (IsTooLarge(reply) || IsRejected(reply)) {
    metrics_.Add(Figure::kPushRequests, "rejected");
    CountDropped(mark.number, IsTooLarge(reply) ? "too_large" : "rejected");
    SayOnce(kind,
            "a push was rejected, and is not tried again: " + reply.problem);
  } else {
    metrics_.Add(Figure::kPushRequests, "retried");
    SayOnce(kind, "a push failed, and waits in the spool: " + reply.problem);
    return reply;
  }
  pause_ns_ = 0;
  return std::nullopt;
}

std::optional<PushReply> Pusher::PushHalves(Progress& progress,
                                            const PushRequest& piece,
                                            size_t first_sample) {
  const auto halves = progress.requests.Halve(piece);
  if (!halves.ok()) return PushReply();  // Compressing ran out of memory.
  const auto& [first, second] = *halves;
  if (auto failure = PushPiece(progress, first, first_sample)) return failure;
  const size_t middle = first_sample + first.CountSamples();
  if (middle > progress.mark.samples) {
    progress.mark.samples = middle;
    store_.SetMark(progress.mark);
  }
  return PushPiece(progress, second, middle);
}

// A profile counts once, whether some or all of it is lost.
void Pusher::CountDropped(uint64_t profile, const char* cause) {
  if (std::exchange(last_dropped_, profile) != profile) {
    metrics_.Add(Figure::kUnpushedProfiles, cause);
  }
}

PushReply Pusher::Send(const std::string& body) const {
  const int64_t sent_ns = MonotonicNanos();
  return client_(body, [&] {
    return MonotonicNanos() - options_.last_answer_ns >
               std::max<int64_t>(sent_ns, stopped_ns_) ||
           is_out_of_time();
  });
}

// An outage is one line in the log, however long it lasts.
void Pusher::SayOnce(const std::string& kind, const std::string& text) {
  if (troubles_.insert(kind).second) say_("warning: " + text);
}

}  // namespace cairn
