#include "userspace/unwind/taught_process.h"

#include <algorithm>

#include "cairn/record.h"

namespace cairn {

bool TaughtProcess::Knows(RuntimeAddress address) const {
  return std::ranges::any_of(taught_, [&](const Taught& taught) {
    return taught.mapping.Contains(address);
  });
}

void TaughtProcess::Add(const Mapping& mapping,
                        const cairn_mapping& described) {
  // Anonymous memory grows, and the larger takes the smaller's place.
  std::erase_if(taught_, [&](const Taught& taught) {
    return mapping.start <= taught.mapping.start &&
           taught.mapping.end <= mapping.end;
  });
  if (taught_.size() == CAIRN_TABLE_MAPPINGS) {
    TakeBack(taught_.front().mapping);
    taught_.erase(taught_.begin());
  }
  taught_.push_back({mapping, described});
  has_changes_ = true;
}

void TaughtProcess::Revise(const AddressSpace& memory) {
  std::erase_if(taught_, [&](const Taught& taught) {
    const bool is_stale = !memory.StillHolds(taught.mapping);
    if (is_stale) TakeBack(taught.mapping);
    return is_stale;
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
    uint32_t epoch, absl::Span<const uint64_t> frames) const {
  if (taken_back_.empty() || epoch > taken_back_.back().last_epoch) {
    return std::nullopt;
  }
  for (size_t i = 0; i < frames.size(); ++i) {
    const RuntimeAddress address(cairn_frame_code(frames[i]));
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
