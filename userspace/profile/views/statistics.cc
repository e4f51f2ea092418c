#include "userspace/profile/views/statistics.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "userspace/profile/language_frames.h"
#include "userspace/profile/metric.h"

namespace cairn {
namespace {

// By stack: whether it has no frame that the native walk found. Language frames
// whose runner the walk did not reach lie above all of those.
std::vector<bool> FindStacksAboveWalk(const Profile& profile) {
  std::vector<bool> is_above(profile.stacks.size());
  is_above[0] = true;
  for (uint32_t i = 1; i < profile.stacks.size(); ++i) {
    const Stack& stack = profile.stacks[StackId(i)];
    is_above[i] =
        is_above[stack.parent.value()] && IsLanguageFrame(profile, stack.frame);
  }
  return is_above;
}

bool IsGenerated(const Profile& profile, StackId stack) {
  return stack != StackId() &&
         profile.modules[profile.frames[profile.stacks[stack].frame].module]
                 .kind == ModuleKind::kJit;
}

void CountByModule(const Profile& profile, Statistics& statistics) {
  for (uint32_t i = 0; i < profile.modules.size(); ++i) {
    statistics.modules.push_back({.id = ModuleId(i)});
  }
  std::vector<uint64_t> samples(profile.stacks.size());
  std::vector<uint64_t> running(profile.stacks.size());
  std::vector<uint64_t> stopped(profile.stacks.size());
  const Measure measure(profile, statistics.self_metric);
  for (const Sample& sample : profile.samples) {
    statistics.amount += measure.AmountOf(sample);
    if (sample.stack == StackId()) continue;
    if (!IsRepeat(sample.kind) || sample.count == 0) {
      samples[sample.stack.value()] += sample.count_or_one();
    }
    if (!IsRepeat(sample.kind) && StoppedShort(sample.stop_reason)) {
      stopped[sample.stack.value()] += sample.count;
    }
    if (!MetricCounts(statistics.self_metric, sample.kind)) continue;
    const Frame& leaf = profile.frames[profile.stacks[sample.stack].frame];
    Statistics::OfModule& module = statistics.modules[leaf.module.value()];
    module.self += sample.count;
    module.self_amount += measure.AmountOf(sample);
  }
  const std::vector<bool> is_above_walk = FindStacksAboveWalk(profile);
  for (uint32_t i = profile.stacks.size() - 1; i > 0; --i) {
    const Stack& stack = profile.stacks[StackId(i)];
    const Frame& frame = profile.frames[stack.frame];
    Statistics::OfModule& module = statistics.modules[frame.module.value()];
    module.frames += samples[i];
    // A language frame is its runner's name.
    if (frame.names.lines.empty())
      module.unnamed_frames += samples[i] - running[i];
    if (IsBelowRunner(profile, stack)) {
      running[stack.parent.value()] += samples[i];
    } else if (IsGenerated(profile, stack.parent) &&
               IsGenerated(profile, StackId(i))) {
      // And that of the stub that enters a virtual machine.
      running[stack.parent.value()] += running[i];
    }
    if (is_above_walk[stack.parent.value()] && !is_above_walk[i] &&
        !profile.modules[frame.module].in_kernel()) {
      module.stopped_walks += stopped[i];
    }
    samples[stack.parent.value()] += samples[i];
    stopped[stack.parent.value()] += stopped[i];
  }
}

void CountTasks(const Profile& profile, Statistics& statistics) {
  std::vector<bool> is_sampled(profile.threads.size());
  for (const Sample& sample : profile.samples) {
    is_sampled[sample.thread.value()] = true;
  }
  absl::flat_hash_set<uint32_t> pids;
  absl::flat_hash_set<uint32_t> tids;
  for (uint32_t i = 0; i < profile.threads.size(); ++i) {
    const Thread& thread = profile.threads[ThreadId(i)];
    if (!is_sampled[i] || thread.pid == 0) continue;
    pids.insert(thread.pid);
    tids.insert(thread.tid);
  }
  statistics.processes = pids.size();
  statistics.threads = tids.size();
}

}  // namespace

std::optional<double> Statistics::complete_share() const {
  if (walks == 0) return std::nullopt;
  return static_cast<double>(complete_walks) / static_cast<double>(walks);
}

double Statistics::unnamed_share() const {
  uint64_t frames = 0;
  uint64_t unnamed = 0;
  for (const OfModule& module : modules) {
    frames += module.frames;
    unnamed += module.unnamed_frames;
  }
  return Percent(unnamed, frames) / 100;
}

uint64_t Statistics::CountOf(Metric metric) const {
  uint64_t count = 0;
  for (const SampleKindRow& row : kSampleKinds) {
    if (MetricCounts(metric, row.kind)) count += of(row.kind).count;
  }
  return count;
}

std::string Statistics::DescribeWaits() const {
  std::string text;
  for (const SampleKindRow& row : kSampleKinds) {
    if (!IsWait(row.kind)) continue;
    absl::StrAppend(&text, text.empty() ? "" : ", ",
                    FormatDuration(of(row.kind).weight), " ", row.name);
  }
  return text;
}

std::vector<Statistics::OfModule> Statistics::ModulesBy(
    uint64_t OfModule::* field) const {
  std::vector<OfModule> sorted = modules;
  std::erase_if(sorted,
                [&](const OfModule& module) { return module.*field == 0; });
  std::ranges::sort(sorted, std::greater(), [&](const OfModule& module) {
    return std::pair(module.*field, ~module.id.value());
  });
  return sorted;
}

uint64_t CountLost(const ProfileInfo& info) {
  uint64_t lost = 0;
  for (const auto& [cause, count] : info.lost) lost += count;
  return lost;
}

Statistics ComputeStatistics(const Profile& profile) {
  Statistics statistics;
  std::map<StopReason, uint64_t> by_reason;
  for (const Sample& sample : profile.samples) {
    if (!IsRepeat(sample.kind) && sample.count > 0) {
      statistics.samples += sample.count;
      by_reason[sample.stop_reason] += sample.count;
    }
    if (sample.has_waker() && sample.kind == SampleKind::kBlocked) {
      statistics.woken_ns += sample.weight;
    }
    if (const auto kind = static_cast<size_t>(sample.kind);
        kind < statistics.kinds.size()) {
      statistics.kinds[kind].count += sample.count;
      statistics.kinds[kind].weight += sample.weight;
    }
  }
  statistics.samples +=
      (statistics.of(SampleKind::kFraction).weight + kWholeSample / 2) /
      kWholeSample;
  for (const auto& [reason, count] : by_reason) {
    statistics.stop_reasons[std::string(StopReasonName(reason))] += count;
    if (reason == CAIRN_STOP_UNKNOWN || reason == CAIRN_STOP_NO_USER_STACK) {
      continue;
    }
    statistics.walks += count;
    if (reason == CAIRN_STOP_COMPLETE) statistics.complete_walks = count;
    if (reason == CAIRN_STOP_DEPTH_LIMIT) statistics.truncated_walks = count;
  }
  statistics.lost = CountLost(profile.info);
  statistics.self_metric = DefaultMetric(profile);
  CountByModule(profile, statistics);
  CountTasks(profile, statistics);
  return statistics;
}

}  // namespace cairn
