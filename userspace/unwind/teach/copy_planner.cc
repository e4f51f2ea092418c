#include "userspace/unwind/teach/copy_planner.h"

#include <algorithm>
#include <cstring>

#include "cairn/walk.h"

namespace cairn {
namespace {

constexpr uint64_t kPage = CAIRN_PAGE_SIZE;
// A smaller gap is cheap to copy, and more likely to hold frames next time. A
// larger one lies between two stacks.
constexpr uint64_t kSmallestSkip = 48 << 10;
constexpr uint64_t kLargestSkip = 64 << 20;
// The other stack may be deeper next time, and its callers lie above.
constexpr uint64_t kAddedBelow = 4 * kPage;
constexpr uint64_t kAddedAbove = 12 * kPage;
constexpr int kMostIdleWalks = 256;

uint64_t PageOf(uint64_t address) { return address - address % kPage; }

// `read` is sorted.
bool IsReadFrom(const cairn_page_run& run, const std::vector<uint64_t>& read) {
  const auto first = std::ranges::lower_bound(read, run.start);
  return first != read.end() && *first < run.end;
}

}  // namespace

bool CopyPlanner::Learn(uint64_t address_space, std::vector<uint64_t> read,
                        std::optional<uint64_t> missed) {
  if (plan_.address_space != address_space) plan_ = {address_space};
  const cairn_copy_plan before = plan_;
  std::ranges::sort(read);
  const bool missed_by_skipping =
      missed && std::ranges::any_of(plan_.skipped, [&](const auto& run) {
        return IsReadFrom(run, {*missed});
      });
  ForgetSkipsOver(read);
  SkipGaps(read);
  AgeAddedRuns(read);
  if (missed && !missed_by_skipping) AddRunAbout(*missed);
  return std::memcmp(&before, &plan_, sizeof(plan_)) != 0;
}

void CopyPlanner::ForgetSkipsOver(const std::vector<uint64_t>& read) {
  for (cairn_page_run& run : plan_.skipped) {
    if (IsReadFrom(run, read)) run = {};
  }
}

// A walk reads a frame only at its ends. The largest gaps are kept.
void CopyPlanner::SkipGaps(const std::vector<uint64_t>& read) {
  const auto size = [](const cairn_page_run& run) {
    return run.end - run.start;
  };
  for (size_t i = 1; i < read.size(); ++i) {
    const uint64_t gap = read[i] - read[i - 1];
    if (gap < kSmallestSkip || gap > kLargestSkip) continue;
    // With a page to spare at each end, for the frame's other call sites.
    const cairn_page_run found{PageOf(read[i - 1]) + 2 * kPage,
                               PageOf(read[i]) - kPage};
    const bool is_known =
        std::ranges::any_of(plan_.skipped, [&](const cairn_page_run& run) {
          return run.start < found.end && found.start < run.end;
        });
    cairn_page_run& smallest =
        *std::ranges::min_element(plan_.skipped, {}, size);
    if (!is_known && size(smallest) < size(found)) smallest = found;
  }
  std::ranges::sort(plan_.skipped, {}, &cairn_page_run::start);
}

void CopyPlanner::AgeAddedRuns(const std::vector<uint64_t>& read) {
  for (size_t i = 0; i < idle_walks_.size(); ++i) {
    idle_walks_[i] = IsReadFrom(plan_.added[i], read)
                         ? 0
                         : std::min(idle_walks_[i] + 1, kMostIdleWalks);
    if (idle_walks_[i] == kMostIdleWalks) plan_.added[i] = {};
  }
}

void CopyPlanner::AddRunAbout(uint64_t address) {
  if (address < kAddedBelow + kPage || address >= CAIRN_FRAME_EXACT) return;
  const cairn_page_run wanted{PageOf(address) - kAddedBelow,
                              PageOf(address) + kAddedAbove};
  for (cairn_page_run& run : plan_.added) {
    const cairn_page_run both{std::min(run.start, wanted.start),
                              std::max(run.end, wanted.end)};
    if (run.end != 0 &&
        both.end - both.start <= CAIRN_MAX_ADDED_PAGES * kPage) {
      run = both;
      return;
    }
  }
  const auto staleness = [&](const cairn_page_run& run) {
    return run.end == 0 ? kMostIdleWalks : idle_walks_[&run - plan_.added];
  };
  cairn_page_run* place = std::ranges::max_element(plan_.added, {}, staleness);
  *place = wanted;
  idle_walks_[place - plan_.added] = 0;
}

}  // namespace cairn
