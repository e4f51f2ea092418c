#include "userspace/profile/views/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "userspace/base/clock.h"
#include "userspace/base/text.h"
#include "userspace/profile/merge/merge_info.h"
#include "userspace/profile/views/unnamed_code.h"

namespace cairn {
namespace {

constexpr char kNanoseconds[] = "nanoseconds";

using CountsByName = std::map<std::string, uint64_t>;

CountsByName CountByProcessName(const Profile& profile) {
  std::vector<uint64_t> by_thread(profile.threads.size());
  for (const Sample& sample : profile.samples) {
    by_thread[sample.thread.value()] += sample.count_or_one();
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
    sample.MapThreads([&](ThreadId id) { return new_ids[id.value()]; });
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

// 0 if a sample has none, as in folded stacks.
double SumWeights(const Profile& profile, const Measure& measure) {
  double sum = 0;
  for (const Sample& sample : profile.samples) {
    if (measure.AmountOf(sample) == 0) continue;
    if (sample.weight == 0 || sample.kind == SampleKind::kFraction) return 0;
    sum += static_cast<double>(sample.weight);
  }
  return sum;
}

// How many independent observations a profile's amounts are worth, which sets
// the noise.
double CountObservations(const Profile& profile, const Measure& measure) {
  const bool is_heap = IsOfHeap(measure.metric()) ||
                       profile.info.imported.period_unit == "bytes";
  double samples = 0;
  // Of the amounts that come without a number of samples.
  double uncounted = 0;
  uint64_t smallest = UINT64_MAX;
  uint64_t divisor = 0;
  for (const Sample& sample : profile.samples) {
    const uint64_t exact = measure.AmountOf(sample);
    const auto amount = static_cast<double>(exact);
    if (exact == 0) continue;
    if (IsWait(sample.kind)) {
      // A wait is timed, not sampled. It is judged as if it were, at 1 kHz.
      samples += amount / kNanosPerMilli;
    } else if (measure.is_bytes()) {
      // One sample of a large block is as sure as many of small ones.
      samples += amount / static_cast<double>(AllocIntervalOf(profile.info));
    } else if (sample.kind == SampleKind::kFraction) {
      samples += static_cast<double>(sample.weight) / kWholeSample;
    } else if (sample.count > 0 || is_heap) {
      samples += static_cast<double>(sample.count_or_one());
    } else {
      uncounted += amount;
      smallest = std::min(smallest, exact);
      divisor = std::gcd(divisor, exact);
    }
  }
  // Times that were sampled are all multiples of the period.
  uint64_t each = measure.unit() == "count" ? 1 : smallest;
  if (measure.is_time()) each = std::max<uint64_t>(divisor, kNanosPerMilli);
  return samples + uncounted / static_cast<double>(each);
}

}  // namespace

bool Change::IsNoise(double limit) const {
  constexpr double kRounding = 1e-9;
  return std::abs(difference()) <= std::max(limit * standard_error, kRounding);
}

double Comparison::Side::Step(const Side& other) const {
  const Side& side = observations > 0 ? *this : other;
  return side.observations > 0 ? side.Scaled(side.whole) / side.observations
                               : 0;
}

Comparison::Comparison(Profile before, Profile after, const View& view,
                       ComparisonOptions options)
    : unlike_builds_(AlignUnnamedCode(before, after)),
      tree_(BuildCommonTree(before, after, view)),
      before_(SideOf(before, view, 0)),
      after_(SideOf(after, view, 1)),
      absolute_(options.absolute || before_.whole == 0 || after_.whole == 0) {
  ChooseUnit(before, after);
  before_.scale *= options.stretch;
}

void Comparison::ChooseUnit(const Profile& before, const Profile& after) {
  const Measure& measure = after_.measure;
  if (measure.is_time() && before_.measure.is_time()) {
    unit_ = kNanoseconds;
    return;
  }
  const double weight_before = SumWeights(before, before_.measure);
  const double weight_after = SumWeights(after, measure);
  if (RowOf(measure.metric()).sum == Sum::kSamples && weight_before > 0 &&
      weight_after > 0 && SampleAlike(before, after)) {
    unit_ = after.info.event_is_time() ? kNanoseconds : "events";
    before_.scale = weight_before / static_cast<double>(before_.whole);
    after_.scale = weight_after / static_cast<double>(after_.whole);
    return;
  }
  unit_ = std::string(measure.unit());
  for (Side* side : {&before_, &after_}) {
    side->scale /= static_cast<double>(side->measure.amount_per_unit());
  }
}

std::string Comparison::Format(double scaled) const {
  const auto amount = static_cast<uint64_t>(std::llround(scaled));
  if (after_.measure.is_bytes()) return FormatBytes(amount);
  return unit_ == kNanoseconds ? FormatDuration(amount) : WithCommas(amount);
}

std::string Comparison::DescribeWhole() const {
  const Change change = JudgeWhole();
  const double percent = 100 * change.difference();
  return absl::StrCat(
      change.IsNoise()
          ? absl::StrFormat("the total changed by %+.2f%%, within noise",
                            percent)
          : absl::StrFormat("the total %s by %.2f%%",
                            percent > 0 ? "grew" : "fell", std::abs(percent)),
      ", from ", Format(before_.Scaled(before_.whole)), " to ",
      Format(after_.Scaled(after_.whole)),
      unit_ == kNanoseconds || unit_ == "count" || after_.measure.is_bytes()
          ? ""
          : absl::StrCat(" ", unit_));
}

Comparison::Side Comparison::SideOf(const Profile& profile, const View& view,
                                    size_t input) const {
  Side side = {Measure(profile, view.metric)};
  side.self = tree_.SelfAmounts(profile, side.measure, input);
  side.in_library = tree_.LibraryAmounts(profile, side.measure, input);
  for (const uint64_t amount : side.self) side.whole += amount;
  side.observations = CountObservations(profile, side.measure);
  return side;
}

Change Comparison::JudgeShares(uint64_t amount_before,
                               uint64_t amount_after) const {
  Change change = {Percent(amount_before, before_.whole) / 100,
                   Percent(amount_after, after_.whole) / 100, INFINITY};
  const double n = before_.observations;
  const double m = after_.observations;
  if (n == 0 || m == 0) return change;
  // The two-proportion z-test.
  const double pooled = (change.before * n + change.after * m) / (n + m);
  change.standard_error =
      std::sqrt(std::max(0.0, pooled * (1 - pooled)) * (1 / n + 1 / m));
  return change;
}

Change Comparison::JudgeAmounts(uint64_t amount_before,
                                uint64_t amount_after) const {
  const double whole = base();
  if (whole == 0) return {};
  const double a = before_.Scaled(amount_before) / whole;
  const double b = after_.Scaled(amount_after) / whole;
  const double step_before = before_.Step(after_) / whole;
  const double step_after = after_.Step(before_) / whole;
  // Two Poisson counts, with their mean pooled. That crosses the steps over: a
  // slow recording may well miss what a fast one sees a few times.
  return {a, b, std::sqrt(a * step_after + b * step_before)};
}

}  // namespace cairn
