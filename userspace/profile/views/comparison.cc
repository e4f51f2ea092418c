#include "userspace/profile/views/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "userspace/base/clock.h"
#include "userspace/profile/views/unnamed_code.h"

namespace cairn {
namespace {

using CountsByName = std::map<std::string, uint64_t>;

CountsByName CountByProcessName(const Profile& profile) {
  std::vector<uint64_t> by_thread(profile.threads.size());
  for (const Sample& sample : profile.samples) {
    by_thread[sample.thread.value()] += sample.count;
  }
  CountsByName counts;
  for (uint32_t i = 0; i < by_thread.size(); ++i) {
    if (by_thread[i] == 0) continue;
    const StringId name = profile.threads[ThreadId(i)].process_name;
    counts[std::string(profile.text(name))] += by_thread[i];
  }
  return counts;
}

// Empty unless one name has nine tenths of the samples.
std::string MainProcessName(const CountsByName& counts) {
  uint64_t whole = 0;
  for (const auto& [name, count] : counts) whole += count;
  for (const auto& [name, count] : counts) {
    if (Percent(count, whole) >= 90) return name;
  }
  return "";
}

void RenameTasks(const std::string& from, const std::string& to,
                 Profile& profile) {
  const StringId old_name = profile.InternString(from);
  const StringId new_name = profile.InternString(to);
  std::vector<ThreadId> new_ids;
  for (Thread thread : std::exchange(profile.threads, {})) {
    if (thread.process_name == old_name) thread.process_name = new_name;
    if (thread.thread_name == old_name) thread.thread_name = new_name;
    new_ids.push_back(profile.threads.Intern(std::move(thread)));
  }
  for (Sample sample : std::exchange(profile.samples, {})) {
    sample.thread = new_ids[sample.thread.value()];
    profile.AddSample(sample);
  }
}

// Two builds of one program often run under two names, such as app.old and app.
CallTree BuildCommonTree(Profile& before, Profile& after, const View& view) {
  const CountsByName counts_before = CountByProcessName(before);
  const CountsByName counts_after = CountByProcessName(after);
  const std::string old_name = MainProcessName(counts_before);
  const std::string new_name = MainProcessName(counts_after);
  if (!old_name.empty() && !new_name.empty() &&
      !counts_after.contains(old_name) && !counts_before.contains(new_name)) {
    const std::string both = old_name + " → " + new_name;
    RenameTasks(old_name, both, before);
    RenameTasks(new_name, both, after);
  }
  return BuildCallTree({&before, &after}, view);
}

}  // namespace

Comparison::Comparison(Profile before, Profile after, const View& view)
    : unlike_builds_(AlignUnnamedCode(before, after)),
      tree_(BuildCommonTree(before, after, view)),
      before_(SideOf(before, view, 0)),
      after_(SideOf(after, view, 1)) {}

Comparison::Side Comparison::SideOf(const Profile& profile, const View& view,
                                    size_t input) const {
  Side side = {Measure(profile, view.metric)};
  side.self = tree_.SelfAmounts(profile, side.measure, input);
  for (const Sample& sample : profile.samples) {
    const uint64_t amount = side.measure.AmountOf(sample);
    if (amount == 0) continue;
    side.whole += amount;
    // A wait is timed, not sampled. It is judged as if it were, at 1 kHz.
    const bool is_wait = IsWait(sample.kind);
    side.observations += is_wait ? static_cast<double>(amount) / kNanosPerMilli
                                 : static_cast<double>(sample.count);
  }
  return side;
}

Change Comparison::Judge(uint64_t amount_before, uint64_t amount_after) const {
  Change change = {Percent(amount_before, before_.whole) / 100,
                   Percent(amount_after, after_.whole) / 100};
  const double n = before_.observations;
  const double m = after_.observations;
  if (n == 0 || m == 0) return change;
  // The two-proportion z-test.
  const double pooled = (change.before * n + change.after * m) / (n + m);
  const double variance =
      std::max(0.0, pooled * (1 - pooled)) * (1 / n + 1 / m);
  change.is_noise =
      std::abs(change.difference()) <= kNoiseLimit * std::sqrt(variance);
  return change;
}

}  // namespace cairn
