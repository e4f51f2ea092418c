#include "userspace/agent/push/pusher.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

namespace cairn {

Pusher::Pusher(const PushProtocol& protocol, PusherOptions options,
               ProfileStore& store, Connections connections, Metrics& metrics,
               WarningSink say)
    : destination_(protocol.destination),
      options_(options),
      store_(store),
      sender_(protocol, options.limits, std::move(connections),
              std::bind_front(&Pusher::IsOverdue, this), store, metrics,
              std::move(say)),
      thread_(&Pusher::Run, this) {}

Pusher::~Pusher() {
  Stop();
  thread_.join();
}

void Pusher::Wake() {
  const std::lock_guard lock(mutex_);
  has_news_ = true;
  changed_.notify_one();
}

void Pusher::Stop() {
  if (!is_stopping()) stopped_ns_ = MonotonicNanos();
  Wake();
}

void Pusher::Run() {
  for (const uint64_t number : store_.ListSetAside(destination_)) {
    if (IsOverdue(MonotonicNanos())) return;
    set_aside_[number] = {};
    if (const auto unpushed = store_.Read(destination_, number)) {
      Note(number, sender_.Survey(*unpushed));
    }
  }
  for (bool was_stopping = false;;) {
    // Read first, so that the last profile is in the store by the last look.
    if (!was_stopping && is_stopping()) {
      was_stopping = true;
      refused_in_round_.clear();  // Each series gets a last try.
    }
    const int64_t now = MonotonicNanos();
    if (IsOverdue(now)) return;
    if (!PushSomething(now) && !Sleep(now, was_stopping)) return;
  }
}

bool Pusher::PushSomething(int64_t now) {
  if (now < retry_after_ns_ || !IsOver(server_pause_, now)) return false;
  if (const auto unpushed = store_.ReadAtMark(destination_)) {
    PushNew(*unpushed);
    return true;
  }
  if (set_aside_.empty() || !IsOver(round_pause_, now)) return false;
  absl::erase_if(not_before_ns_,
                 [&](const auto& series) { return series.second <= now; });
  if (const std::optional<uint64_t> live = NextLive()) {
    RetryLive(*live);
  } else if (const std::optional<uint64_t> next = NextInRound()) {
    RetryInRound(*next);
  } else {
    EndRound();
  }
  return true;
}

void Pusher::PushNew(const ProfileStore::Unpushed& unpushed) {
  SeriesSet left_out;
  for (const auto& [number, series] : set_aside_) {
    left_out.insert(series.begin(), series.end());
  }
  refused_in_new_.insert(left_out.begin(), left_out.end());
  const SendOutcome outcome =
      sender_.Send(unpushed, refused_in_new_, Sender::kTryEverySeries);
  Note(unpushed.mark.number, outcome);
  if (outcome.stop != SendOutcome::kNone) return Begin(server_pause_);
  refused_in_new_.clear();
  live_ = outcome.waiting;
  absl::erase_if(live_, [&](size_t key) { return !left_out.contains(key); });
  // What was refused in an earlier attempt has had its pause.
  if (outcome.has_trouble && left_out.empty() && !set_aside_.empty()) {
    Begin(round_pause_);
  }
}

void Pusher::RetryLive(uint64_t number) {
  SeriesSet left_out = set_aside_.at(number);
  absl::erase_if(left_out, [&](size_t key) { return IsLive(key); });
  SeriesSet refused = left_out;
  Retry(number, refused, Sender::kTryEverySeries);
  for (const size_t key : refused) {
    if (left_out.contains(key)) continue;
    live_.erase(key);
    refused_in_round_.insert(key);
  }
}

void Pusher::RetryInRound(uint64_t number) {
  for (const size_t key : set_aside_.at(number)) {
    if (not_before_ns_.contains(key)) refused_in_round_.insert(key);
  }
  const SendOutcome outcome =
      Retry(number, refused_in_round_, Sender::kStopIfManyAreRefused);
  if (outcome.stop == SendOutcome::kManyRefused) Begin(round_pause_);
}

SendOutcome Pusher::Retry(uint64_t number, SeriesSet& refused,
                          Sender::Patience patience) {
  // There is none if --keep has removed it.
  const auto unpushed = store_.Read(destination_, number);
  SendOutcome outcome =
      unpushed ? sender_.Send(*unpushed, refused, patience) : SendOutcome();
  Note(number, outcome);
  if (outcome.stop == SendOutcome::kServerFailed) Begin(server_pause_);
  if (outcome.has_accepted || set_aside_.empty()) round_pause_ = {};
  // If new series are refused faster than a round tries them, it never ends. So
  // it starts over when a profile is lost, and finds those that it has passed.
  const bool is_lost = !outcome.has_accepted && !set_aside_.contains(number);
  if (is_lost || set_aside_.empty()) refused_in_round_.clear();
  return outcome;
}

void Pusher::EndRound() {
  refused_in_round_.clear();
  Begin(round_pause_);
}

std::optional<uint64_t> Pusher::NextLive() const {
  const auto is_live = std::bind_front(&Pusher::IsLive, this);
  for (const auto& [number, series] : set_aside_) {
    if (std::ranges::any_of(series, is_live)) return number;
  }
  return std::nullopt;
}

std::optional<uint64_t> Pusher::NextInRound() const {
  const auto is_in_round = std::bind_front(&Pusher::IsInRound, this);
  for (const auto& [number, series] : set_aside_) {
    if (series.empty() || std::ranges::any_of(series, is_in_round)) {
      return number;
    }
  }
  return std::nullopt;
}

bool Pusher::IsLive(size_t series) const {
  return live_.contains(series) && !not_before_ns_.contains(series);
}

bool Pusher::IsInRound(size_t series) const {
  return !refused_in_round_.contains(series) &&
         !not_before_ns_.contains(series);
}

void Pusher::Note(uint64_t number, const SendOutcome& outcome) {
  retry_after_ns_ = MonotonicNanos() + outcome.retry_after_ns;
  for (const auto& [series, time_ns] : outcome.not_before_ns) {
    not_before_ns_[series] = time_ns;
  }
  if (outcome.has_accepted) server_pause_ = {};
  if (outcome.stop != SendOutcome::kNone) return;
  if (outcome.waiting.empty()) {
    set_aside_.erase(number);
  } else {
    set_aside_[number] = outcome.waiting;
  }
  if (outcome.has_accepted && !outcome.has_trouble && set_aside_.empty()) {
    sender_.SayRecovered();
  }
}

void Pusher::Begin(Pause& pause) {
  const int64_t length_ns = std::clamp(
      2 * pause.length_ns, options_.first_pause_ns, options_.longest_pause_ns);
  const int64_t now = MonotonicNanos();
  // At random, so that a fleet does not come back all at once.
  std::uniform_int_distribution jittered(length_ns * 3 / 4, length_ns);
  pause = {length_ns, now, now + jittered(random_)};
}

// Stopping ends a pause, for one last try. A pause that follows never ends.
bool Pusher::IsOver(const Pause& pause, int64_t now) const {
  return is_stopping() ? pause.began_ns < stopped_ns_ : pause.end_ns <= now;
}

bool Pusher::Sleep(int64_t now, bool was_stopping) {
  int64_t until_ns = retry_after_ns_;
  if (was_stopping) {
    if (until_ns <= now || until_ns - options_.last_answer_ns > stopped_ns_ ||
        !IsOver(server_pause_, now)) {
      return false;
    }
  } else {
    until_ns = std::max(until_ns, server_pause_.end_ns);
    if (until_ns <= now) until_ns = round_pause_.end_ns;
  }
  std::unique_lock lock(mutex_);
  const auto take_news = [&] { return std::exchange(has_news_, false); };
  if (until_ns > now) {
    changed_.wait_for(lock, std::chrono::nanoseconds(until_ns - now),
                      take_news);
  } else {
    changed_.wait(lock, take_news);
  }
  return true;
}

bool Pusher::IsOverdue(int64_t sent_ns) const {
  const int64_t now = MonotonicNanos();
  const int64_t stopped_ns = stopped_ns_;
  return now - options_.last_answer_ns > std::max(sent_ns, stopped_ns) ||
         now - options_.flush_ns > stopped_ns;
}

}  // namespace cairn
