#include "userspace/unwind/teach/taught_process.h"

#include <algorithm>
#include <utility>

namespace cairn {

std::vector<TaughtProcess::Taught>::const_iterator TaughtProcess::FirstAbove(
    RuntimeAddress address) const {
  return std::ranges::partition_point(taught_, [&](const Taught& taught) {
    return taught.mapping.end <= address;
  });
}

bool TaughtProcess::Knows(RuntimeAddress address) const {
  const auto found = FirstAbove(address);
  return found != taught_.end() && found->mapping.Contains(address);
}

void TaughtProcess::Add(const Mapping& mapping,
                        const cairn_mapping& described) {
  if (taught_.size() == CAIRN_TABLE_MAPPINGS) TakeAllBack();
  // Anonymous memory grows, and the larger takes the smaller's place.
  auto next = FirstAbove(mapping.start);
  while (next != taught_.end() && next->mapping.start < mapping.end) {
    if (next->mapping.start < mapping.start ||
        next->mapping.end > mapping.end) {
      TakeBack(next->mapping);
    }
    next = taught_.erase(next);
  }
  taught_.insert(next, {mapping, described});
  has_changes_ = true;
}

void TaughtProcess::Revise(const AddressSpace& memory) {
  std::erase_if(taught_, [&](const Taught& taught) {
    const bool is_replaced = !memory.StillHolds(taught.mapping);
    if (is_replaced) TakeBack(taught.mapping);
    return is_replaced;
  });
}

void TaughtProcess::TakeAllBack() { Revise(AddressSpace()); }

void TaughtProcess::TakeBack(const Mapping& mapping) {
  constexpr size_t kMostRemembered = 128;
  if (taken_back_.size() == kMostRemembered) {
    // The two oldest become one that distrusts every address.
    taken_back_.erase(taken_back_.begin());
    taken_back_.front().start = RuntimeAddress(0);
    taken_back_.front().end = RuntimeAddress(UINT64_MAX);
  }
  taken_back_.push_back({mapping.start, mapping.end, kStillInUse});
  has_changes_ = true;
}

std::vector<cairn_mapping> TaughtProcess::Publish() {
  has_changes_ = false;
  std::vector<cairn_mapping> table(taught_.size());
  std::ranges::transform(taught_, table.begin(), &Taught::described);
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
