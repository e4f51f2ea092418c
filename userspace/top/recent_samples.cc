#include "userspace/top/recent_samples.h"

#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "userspace/base/text.h"
#include "userspace/profile/merge/merge.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/statistics.h"

namespace cairn {
namespace {

Profile AsShown(Profile profile, const LiveView& live) {
  ChooseFrames(live.frames, profile, live.filter.drop_inlined);
  ApplyFilter(live.filter, profile);
  return profile;
}

}  // namespace

void RecentSamples::Add(Profile second) {
  seconds_.push_back(std::make_shared<Second>(Second{std::move(second)}));
  if (seconds_.size() > most_seconds_) seconds_.pop_front();
}

std::string RecentSamples::Describe() const {
  uint64_t samples = 0;
  uint64_t busy_ns = 0;
  uint64_t lost = 0;
  int64_t duration_ns = 0;
  for (const auto& second : seconds_) {
    for (const Sample& sample : second->profile.samples) {
      samples += sample.count;
      busy_ns += sample.weight;
    }
    lost += CountLost(second->profile.info);
    duration_ns += second->profile.info.duration_ns;
  }
  const ProfileInfo& last = seconds_.back()->profile.info;
  return absl::StrFormat(
      "%s  %s in %s, %.2f CPUs busy, %s lost",
      absl::FormatTime(
          "%T", absl::FromUnixNanos(last.start_unix_ns + last.duration_ns),
          absl::LocalTimeZone()),
      Counted(samples, "sample", "samples"), FormatDuration(duration_ns),
      Percent(busy_ns, duration_ns) / 100, WithCommas(lost));
}

Profile RecentSamples::Sum() const {
  Merger merger(MergeThreads::kKeepApart);
  // They are of one event, and far from any limit.
  for (const auto& second : seconds_) merger.Add(second->profile).IgnoreError();
  return std::move(merger).Finish();
}

const Ranking& RecentSamples::Second::Rank(const LiveView& live,
                                           const Grouping& by) {
  if (ranked.comms != live.filter.comms || ranked.tid != live.filter.tid) {
    ranked = live.filter;
    rankings.clear();
  }
  if (!rankings.contains(by.kind)) {
    const Profile shown = AsShown(profile, live);
    rankings.emplace(by.kind, cairn::Rank(shown, live.view, by));
    // They are wanted next, above the list.
    const Grouping processes = {Grouping::kProcess};
    rankings.emplace(processes.kind, cairn::Rank(shown, live.view, processes));
  }
  return rankings.at(by.kind);
}

Ranking RecentSamples::Rank(const LiveView& live, const Grouping& by) const {
  using Text = absl::string_view;
  absl::flat_hash_map<std::tuple<Text, Text, Text, Text, uint32_t>, size_t>
      places;
  absl::flat_hash_set<std::pair<size_t, uint32_t>> listed_pids;
  Ranking sum = {by, seconds_.back()->Rank(live, by).measure};
  size_t most_rows = 0;
  for (const auto& second : seconds_)
    most_rows += second->Rank(live, by).rows.size();
  sum.rows.reserve(most_rows);
  places.reserve(most_rows);
  // The newest first, so that its PIDs lead.
  for (auto second = seconds_.rbegin(); second != seconds_.rend(); ++second) {
    const Ranking& part = (*second)->Rank(live, by);
    sum.whole += part.whole;
    for (const Ranking::Row& row : part.rows) {
      // As in a call tree, only a language function is told apart by its
      // module.
      const Text module = row.file.empty() ? Text() : row.module;
      const auto [place, is_new] = places.try_emplace(
          {row.name, module, row.process, row.thread, row.tid},
          sum.rows.size());
      Ranking::Row& own =
          is_new ? sum.rows.emplace_back(row) : sum.rows[place->second];
      for (const uint32_t pid : row.pids) {
        if (listed_pids.emplace(place->second, pid).second && !is_new)
          own.pids.push_back(pid);
      }
      if (is_new) continue;
      own.self += row.self;
      own.total += row.total;
      if (own.module != row.module) own.module = kSeveralModules;
    }
  }
  return sum;
}

absl::StatusOr<Calls> RecentSamples::FindCalls(const LiveView& live,
                                               const CallsQuery& query) const {
  return cairn::FindCalls(AsShown(Sum(), live), live.view, query);
}

}  // namespace cairn
