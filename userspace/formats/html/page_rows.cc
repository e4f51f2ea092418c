#include "userspace/formats/html/page_rows.h"

#include <algorithm>

#include "userspace/base/clock.h"
#include "userspace/profile/coarse_times.h"

namespace cairn {
namespace {

// With fewer, the strip shows the beat of the timer against the buckets.
constexpr uint64_t kFewestPeriodsInBucket = 4;
// Some seventy years. It keeps sums of times from overflowing.
constexpr uint64_t kLatestTime = uint64_t{1} << 61;

uint64_t LengthOfSample(const Sample& sample) {
  return IsWait(sample.kind) ? sample.weight : 0;
}

// A wait gives each bucket the part that lies in it.
void SpreadWait(PageRow row, uint64_t start, uint64_t width,
                std::vector<PageRow>& rows) {
  for (const uint64_t end = start + row.amount; start < end;
       start += row.amount * row.span) {
    row.bucket = start / width;
    row.amount = std::min(end - start, width - start % width);
    row.span = row.amount == width ? (end - start) / width : 1;
    rows.push_back(row);
  }
}

}  // namespace

TimeBuckets ChooseTimeBuckets(const Profile& profile) {
  uint64_t first = kLatestTime;
  uint64_t end = 0;
  for (const Sample& sample : profile.samples) {
    const auto time = static_cast<uint64_t>(sample.time_ns);
    const uint64_t length = std::max<uint64_t>(1, LengthOfSample(sample));
    if (time >= kLatestTime || length >= kLatestTime) return {};
    first = std::min(first, time);
    end = std::max(end, time + length);
  }
  if (end == 0) return {};
  uint64_t least = (end - first) / kMostChartSteps;
  if (profile.info.event_is_time()) {
    least = std::max(least,
                     std::min<uint64_t>(profile.info.period, kNanosPerSecond) *
                         kFewestPeriodsInBucket);
  }
  const uint64_t width = ChartStep(least);
  first -= first % width;
  return {static_cast<int64_t>(first), static_cast<int64_t>(width),
          static_cast<uint32_t>((end - first + width - 1) / width)};
}

uint64_t PageAmount(const Sample& sample, const Measure& cpu) {
  if (IsOfHeap(sample.kind) || IsImported(sample.kind)) return sample.weight;
  return IsKnown(sample.kind) && RowOf(sample.kind).weight == Weight::kCount
             ? sample.count
             : LengthOfSample(sample) + cpu.AmountOf(sample);
}

std::vector<PageRow> MakePageRows(const Profile& profile, const CallTree& tree,
                                  const Measure& cpu,
                                  const TimeBuckets& buckets) {
  std::vector<PageRow> rows;
  rows.reserve(profile.samples.size());
  auto leaf = tree.leaves[0].begin();
  for (const Sample& sample : profile.samples) {
    PageRow row = {*leaf++, sample.thread.value(),
                   static_cast<uint32_t>(sample.kind)};
    const uint64_t length = LengthOfSample(sample);
    row.amount = PageAmount(sample, cpu);
    if (row.amount == 0) continue;
    if (buckets.count > 0) {
      const uint64_t time = sample.time_ns - buckets.start_ns;
      if (length > 0) {
        SpreadWait(row, time, buckets.width_ns, rows);
        continue;
      }
      row.bucket = time / buckets.width_ns;
    }
    rows.push_back(row);
  }

  std::ranges::sort(rows, {}, [](const PageRow& row) { return row.key(); });
  size_t kept = 0;
  for (const PageRow& row : rows) {
    if (kept > 0 && rows[kept - 1].key() == row.key()) {
      rows[kept - 1].amount += row.amount;
    } else {
      rows[kept++] = row;
    }
  }
  rows.resize(kept);
  return rows;
}

}  // namespace cairn
