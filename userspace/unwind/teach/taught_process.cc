#include "userspace/unwind/teach/taught_process.h"

#include <algorithm>
#include <utility>

namespace cairn {

bool TaughtProcess::Knows(RuntimeAddress address) const {
  return std::ranges::any_of(taught_, [&](const Taught& taught) {
    return taught.mapping.Contains(address);
  });
}

void TaughtProcess::Add(const Mapping& mapping,
                        const cairn_mapping& described) {
  // Anonymous memory grows, and the larger takes the smaller's place.
  const auto is_covered = [&](const Mapping& old) {
    return mapping.start <= old.start && old.end <= mapping.end;
  };
  std::erase_if(taught_,
                [&](const Taught& old) { return is_covered(old.mapping); });
  std::erase_if(evicted_, is_covered);
  if (taught_.size() == CAIRN_TABLE_MAPPINGS) EvictOldest();
  taught_.push_back({mapping, described});
  has_changes_ = true;
}

void TaughtProcess::EvictOldest() {
  constexpr size_t kMostWatched = 4 * CAIRN_TABLE_MAPPINGS;
  evicted_.push_back(std::move(taught_.front().mapping));
  taught_.erase(taught_.begin());
  if (evicted_.size() <= kMostWatched) return;
  // What is no longer watched can no longer be trusted.
  TakeBack(evicted_.front());
  evicted_.erase(evicted_.begin());
}

void TaughtProcess::Revise(const AddressSpace& memory) {
  const auto take_back_if_replaced = [&](const Mapping& mapping) {
    const bool is_replaced = !memory.StillHolds(mapping);
    if (is_replaced) TakeBack(mapping);
    return is_replaced;
  };
  std::erase_if(evicted_, take_back_if_replaced);
  std::erase_if(taught_, [&](const Taught& taught) {
    return take_back_if_replaced(taught.mapping);
  });
}

void TaughtProcess::TakeAllBack() { Revise(AddressSpace()); }

void TaughtProcess::TakeBack(const Mapping& mapping) {
  constexpr size_t kMostRemembered = 2 * CAIRN_TABLE_MAPPINGS;
  if (taken_back_.size() == kMostRemembered) {
    // The two oldest become one that distrusts every address.
    taken_back_.erase(taken_back_.begin());
    taken_back_.front().start = RuntimeAddress(0);
    taken_back_.front().end = RuntimeAddress(UINT64_MAX);
  }
  taken_back_.push_back({mapping.start, mapping.end, kStillInUse});
  has_changes_ = true;
}

cairn_process_table TaughtProcess::Publish() {
  has_changes_ = false;
  cairn_process_table table{token_, ++generation_};
  for (const Taught& taught : taught_) {
    table.mappings[table.size++] = taught.described;
  }
  return table;
}

void TaughtProcess::EndedEpoch(uint32_t epoch) {
  for (TakenBack& range : taken_back_)
    range.last_epoch = std::min(range.last_epoch, epoch);
}

std::optional<size_t> TaughtProcess::FirstStaleFrame(
    uint32_t epoch, absl::Span<const NativeFrame> frames) const {
  if (taken_back_.empty() || epoch > taken_back_.back().last_epoch) {
    return std::nullopt;
  }
  for (size_t i = 0; i < frames.size(); ++i) {
    const RuntimeAddress address = frames[i].code();
    for (const TakenBack& range : taken_back_) {
      if (epoch <= range.last_epoch && address >= range.start &&
          address < range.end) {
        return i;
      }
    }
  }
  return std::nullopt;
}

}  // namespace cairn
