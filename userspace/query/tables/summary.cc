#include "userspace/query/tables/summary.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "userspace/base/text.h"
#include "userspace/profile/metric.h"
#include "userspace/query/tables/causes.h"
#include "userspace/symbolize/jit/jit_hints.h"

namespace cairn {
namespace {

constexpr size_t kModulesNamed = 3;

// Rounds towards the middle: a reader takes 0% and 100% at their word.
std::string RoughShare(double share) {
  if (share > 0 && share < 1) share = std::clamp(share, 0.001, 0.999);
  return absl::StrFormat("%.1f%%", 100 * share);
}

// "all in app" or "80% in libc.so.6, 20% in app", of the sum of `field`.
std::string WorstModules(const Profile& profile, const Statistics& statistics,
                         uint64_t Statistics::OfModule::* field) {
  uint64_t sum = 0;
  for (const Statistics::OfModule& entry : statistics.modules) {
    sum += entry.*field;
  }
  std::vector<std::string> parts;
  for (const Statistics::OfModule& entry : statistics.ModulesBy(field)) {
    const absl::string_view name = profile.modules[entry.id].basename();
    // As in RoughShare, 0% and 100% would be taken at their word.
    const std::string share =
        entry.*field == sum
            ? "all"
            : absl::StrFormat(
                  "%.0f%%", std::clamp(Percent(entry.*field, sum), 1.0, 99.0));
    parts.push_back(absl::StrCat(
        share, " in ", name.empty() ? "[unknown]" : ToPrintable(name)));
    if (parts.size() == kModulesNamed) break;
  }
  return absl::StrJoin(parts, ", ");
}

std::string DescribeSamples(const Profile& profile,
                            const Statistics& statistics) {
  Metric metric = DefaultMetric(profile);
  if (RowOf(metric).sum != Sum::kCount ||
      statistics.CountOf(metric) != statistics.samples) {
    metric = Metric::kCpu;
  }
  absl::string_view unit = RowOf(metric).unit;
  if (statistics.samples == 1) unit.remove_suffix(1);
  std::string text = absl::StrCat(WithCommas(statistics.samples), " ", unit);
  if (statistics.samples == 0 && !profile.samples.empty()) {
    text = "amounts without a number of samples";
  }
  if (profile.info.duration_ns > 0) {
    absl::StrAppend(&text, " in ", FormatDuration(profile.info.duration_ns));
  }
  if (statistics.processes > 0) {
    absl::StrAppend(&text, ", from ",
                    Counted(statistics.threads, "thread", "threads"), " of ",
                    Counted(statistics.processes, "process", "processes"));
  }
  return text;
}

std::string DescribeLosses(const Profile& profile,
                           const Statistics& statistics) {
  if (statistics.lost == 0) return "0";
  std::vector<std::string> causes;
  for (const auto& [cause, count] : profile.info.lost) {
    if (count == 0) continue;
    causes.push_back(absl::StrCat(ToPrintable(cause), " ", WithCommas(count)));
  }
  const double share =
      Percent(statistics.lost, statistics.lost + statistics.samples) / 100;
  return absl::StrCat(WithCommas(statistics.lost), " (", RoughShare(share),
                      "): ", absl::StrJoin(causes, ", "));
}

std::string ExplainShedding(bool has_waits) {
  return absl::StrCat(
      "samples were shed to keep a CPU within its time budget, so totals are "
      "too low; lower -F or --max-depth, or ",
      has_waits ? "record fewer processes" : "raise -c");
}

std::string DescribeHeap(const ProfileInfo& info,
                         const Statistics& statistics) {
  const Statistics::OfKind& allocated = statistics.of(SampleKind::kAllocated);
  return absl::StrCat(FormatBytes(allocated.weight), " allocated and ",
                      FormatBytes(statistics.of(SampleKind::kLive).weight),
                      " not freed by the end, estimated from ",
                      Counted(allocated.count, "sample", "samples"),
                      info.Get(LossCause::kHeapTableFull) == 0
                          ? ""
                          : "; too many blocks to follow, so live is too low "
                            "(raise --alloc-interval)");
}

std::string DescribeWalks(const Profile& profile,
                          const Statistics& statistics) {
  std::string text = RoughShare(*statistics.complete_share()) + " complete";
  if (statistics.truncated_walks > 0) {
    absl::StrAppend(&text, "; ", WithCommas(statistics.truncated_walks),
                    " truncated (raise --max-depth)");
  }
  const std::string worst =
      WorstModules(profile, statistics, &Statistics::OfModule::stopped_walks);
  if (!worst.empty())
    absl::StrAppend(&text, "; of the walks that stop short, ", worst);
  return text;
}

// Empty if no sample was in a language runtime's code.
std::string DescribeLanguageStacks(const ProfileInfo& info) {
  constexpr std::pair<Counter, const char*> kFaults[] = {
      {Counter::kLanguageTruncated, "truncated (raise --max-depth)"},
      {Counter::kLanguageIncomplete, "incomplete"},
      {Counter::kLanguageUnnamed, "with a function that could not be read"},
      {Counter::kLanguageBroken, "half built or corrupt, and left native"},
      {Counter::kLanguageUnplaced,
       "unlike their native stack, and left native"}};
  const uint64_t whole =
      info.Get(Counter::kLanguageWhole) + info.Get(Counter::kLanguageMended);
  uint64_t all = whole;
  std::string faults;
  for (const auto& [counter, text] : kFaults) {
    const uint64_t count = info.Get(counter);
    all += count;
    if (count > 0) absl::StrAppend(&faults, "; ", WithCommas(count), " ", text);
  }
  if (all == 0) return "";
  return absl::StrCat(RoughShare(Percent(whole, all) / 100), " of ",
                      Counted(all, "stack", "stacks"), " whole", faults);
}

std::string DescribeNames(const Profile& profile,
                          const Statistics& statistics) {
  const std::string worst =
      WorstModules(profile, statistics, &Statistics::OfModule::unnamed_frames);
  return absl::StrCat(RoughShare(statistics.unnamed_share()),
                      " of frames unnamed", worst.empty() ? "" : "; of those, ",
                      worst);
}

}  // namespace

std::vector<TextRow> SummaryRows(const Profile& profile,
                                 const Statistics& statistics,
                                 size_t most_explained) {
  const bool has_waits = statistics.CountOf(Metric::kOffCpu) > 0;
  std::vector<TextRow> rows = {
      {"Stored:", DescribeSamples(profile, statistics)},
      {"Lost:", DescribeLosses(profile, statistics)}};
  if (profile.info.Get(LossCause::kOverBudget) > 0) {
    rows.push_back({"Warning:", ExplainShedding(has_waits)});
  }
  if (has_waits) {
    rows.push_back({"Off CPU:", statistics.DescribeWaits()});
  }
  if (statistics.woken_ns > 0) {
    const uint64_t blocked = statistics.of(SampleKind::kBlocked).weight;
    rows.push_back(
        {"Wakers:",
         RoughShare(Percent(statistics.woken_ns, blocked) / 100) +
             " of the blocked time ended in one; --wakers shows them"});
  }
  if (statistics.of(SampleKind::kAllocated).count > 0 ||
      profile.info.traced_allocations()) {
    rows.push_back({"Heap:", DescribeHeap(profile.info, statistics)});
  }
  if (statistics.complete_share()) {
    rows.push_back({"Stacks:", DescribeWalks(profile, statistics)});
  }
  if (std::string text = DescribeLanguageStacks(profile.info); !text.empty()) {
    rows.push_back({"Language:", std::move(text)});
  }
  if (profile.info.Get(Counter::kMappingLosses) > 0) {
    rows.push_back({"Warning:",
                    "the kernel dropped mapping records, so samples from that "
                    "time are [unknown]"});
  }
  if (!profile.samples.empty()) {
    rows.push_back({"Names:", DescribeNames(profile, statistics)});
  }
  for (TextRow& row : CauseRows(profile, statistics, most_explained)) {
    rows.push_back(std::move(row));
  }
  for (const std::string& hint : JitHints(profile)) {
    rows.push_back({"Hint:", ToPrintable(hint)});
  }
  return rows;
}

}  // namespace cairn
