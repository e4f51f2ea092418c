#include "userspace/agent/publisher.h"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "userspace/formats/raw/writer.h"

namespace cairn {

Publisher::Publisher(PublisherOptions options, Scrapes& scrapes,
                     Metrics& metrics)
    : options_(std::move(options)),
      scrapes_(scrapes),
      metrics_(metrics),
      symbolizer_(options_.naming),
      thread_([this] {
        while (std::optional<Batch> batch = TakeNext()) {
          Publish(*std::move(batch));
          // Reading one large binary must not set the agent's size for good.
          malloc_trim(0);
        }
      }) {}

Publisher::~Publisher() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Publisher::Submit(Batch batch) {
  if (batch.is_closed) {
    metrics_.Add(Figure::kProfiles);
    for (const auto& [cause, count] : batch.recording.profile.info.lost) {
      metrics_.Add(Figure::kLostSamples, cause, count);
    }
  }
  const std::lock_guard lock(mutex_);
  // This one has all that an earlier copy had.
  if (!waiting_.empty() && !waiting_.back().is_closed) waiting_.pop_back();
  if (batch.is_closed && waiting_.size() >= options_.most_waiting) {
    const Batch& oldest = waiting_.front();
    metrics_.Add(Figure::kDroppedProfiles, "agent_backlog");
    Lose(oldest.recording.profile.info, oldest.timed_samples.size(),
         "agent_backlog");
    waiting_.pop_front();
  }
  waiting_.push_back(std::move(batch));
  changed_.notify_one();
}

void Publisher::Lose(const ProfileInfo& info, uint64_t samples,
                     const char* cause) {
  for (const auto& [earlier, count] : info.lost) lost_[earlier] += count;
  if (samples > 0) lost_[cause] += samples;
  metrics_.Add(Figure::kLostSamples, cause, samples);
}

std::optional<Batch> Publisher::TakeNext() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !waiting_.empty() || is_stopping_; });
  if (waiting_.empty()) return std::nullopt;
  Batch batch = std::move(waiting_.front());
  waiting_.pop_front();
  return batch;
}

void Publisher::Publish(Batch batch) {
  Profile& profile = batch.recording.profile;
  const int64_t start_ns = batch.recording.start_monotonic_ns;
  profile.info.labels = options_.labels;
  profile.info.labels.emplace(kHostLabel, profile.info.Get(Property::kHost));
  profile.info.set_awaits_names(options_.naming.postpone_files);
  profile.samples = {};
  // Each has a time of its own, so there is nothing to sum.
  for (const Sample& sample : std::exchange(batch.timed_samples, {})) {
    profile.samples.Append(sample);
  }
  const uint64_t samples = profile.samples.size();
  Name(profile, batch.recording.origins, batch.is_closed);
  if (symbolizer_.NeedsSampleTimes()) {
    profile = symbolizer_.NameByTime(profile, start_ns);
  }
  if (batch.is_closed && options_.store) Store(profile, samples);
  scrapes_.Feed(std::move(profile), start_ns, batch.is_closed);
}

void Publisher::Name(Profile& profile, const ModuleOrigins& origins,
                     bool is_closed) {
  const uint64_t resident = ResidentBytes();
  const uint64_t others =
      resident - std::min(resident, symbolizer_.resident_bytes());
  symbolizer_.LimitMemory(options_.memory.ForNaming(others));
  symbolizer_.Symbolize(profile, origins);
  if (!is_closed) return;
  for (const auto& [counter, detail] :
       {std::pair(Counter::kMemoryLimitLines, "lines"),
        std::pair(Counter::kMemoryLimitNames, "names")}) {
    const uint64_t frames = profile.info.Get(counter);
    if (frames > 0 && metrics_.Get(Figure::kReducedFrames, detail) == 0) {
      options_.naming.messages.warn(absl::StrFormat(
          "to stay within --max-memory %dM, some frames go without %s; "
          "'cairn info' shows whose, and 'cairn symbolize' can add them later",
          options_.memory.resident_bytes >> 20, detail));
    }
    metrics_.Add(Figure::kReducedFrames, detail, frames);
  }
}

void Publisher::Store(Profile& profile, uint64_t samples) {
  ProfileInfo& info = profile.info;
  std::unique_lock lock(mutex_);
  for (const auto& [cause, count] : std::exchange(lost_, {})) {
    info.lost[cause] += count;
    info.counters[KeyOf(Counter::kTaken)] += count;
  }
  lock.unlock();
  StringSink raw;
  if (WriteRawProfile(profile, raw).ok() &&
      options_.store(raw.bytes(), info.start_unix_ns)) {
    return;
  }
  lock.lock();
  Lose(info, samples, "write_failed");
}

}  // namespace cairn
