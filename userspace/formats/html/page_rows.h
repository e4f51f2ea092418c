#ifndef CAIRN_USERSPACE_FORMATS_HTML_PAGE_ROWS_H_
#define CAIRN_USERSPACE_FORMATS_HTML_PAGE_ROWS_H_

#include <cstdint>
#include <tuple>
#include <vector>

#include "userspace/profile/views/call_tree.h"

namespace cairn {

// The page's time strip: equal buckets, few enough to be seen.
struct TimeBuckets {
  int64_t start_ns = 0;
  int64_t width_ns = 0;
  uint32_t count = 0;  // 0 if some sample has no time.
};

TimeBuckets ChooseTimeBuckets(const Profile& profile);

// What the page filters and sums: `amount` in each of `span` buckets.
struct PageRow {
  uint32_t node = 0;
  uint32_t thread = 0;
  uint32_t series = 0;  // A SampleKind; in a comparison, before or after.
  uint32_t bucket = 0;
  uint32_t span = 1;
  uint64_t amount = 0;

  auto key() const { return std::tuple(node, thread, series, bucket, span); }
};

// CPU amounts are those of `cpu`, waits are in nanoseconds, and calls are
// counted.
uint64_t PageAmount(const Sample& sample, const Measure& cpu);

// Sorted, and no two with one key.
std::vector<PageRow> MakePageRows(const Profile& profile, const CallTree& tree,
                                  const Measure& cpu,
                                  const TimeBuckets& buckets);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_HTML_PAGE_ROWS_H_
