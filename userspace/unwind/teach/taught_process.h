#ifndef CAIRN_USERSPACE_UNWIND_TEACH_TAUGHT_PROCESS_H_
#define CAIRN_USERSPACE_UNWIND_TEACH_TAUGHT_PROCESS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "cairn/rule_tables.h"
#include "userspace/events/frames.h"
#include "userspace/process/address_space.h"

namespace cairn {

// Userspace's record of one process's table in BPF: the mappings that are in
// it, and those that have been taken out.
//
// BPF cannot see a library being replaced, so it goes on with the old one's
// rules until it gets a new table. A mapping that turns out to have been
// replaced is "taken back", with the last rule epoch in which BPF may have used
// it. Each sample says in which epoch it was walked, so its frames from a stale
// rule can be cut off afterwards. See "Rule epochs" in docs/architecture.md.
class TaughtProcess {
 public:
  explicit TaughtProcess(uint64_t address_space_token)
      : token_(address_space_token) {}

  uint64_t token() const { return token_; }

  size_t size() const { return taught_.size(); }
  bool Knows(RuntimeAddress address) const;
  // If the table is full, it begins anew.
  void Add(const Mapping& mapping, const cairn_mapping& described);
  // Takes back what `memory` no longer holds.
  void Revise(const AddressSpace& memory);
  void TakeAllBack();

  bool has_changes() const { return has_changes_; }
  // The table to give BPF. If ends_epoch(), call EndedEpoch afterwards.
  std::vector<cairn_mapping> Publish();
  bool ends_epoch() const {
    return !taken_back_.empty() && taken_back_.back().last_epoch == kStillInUse;
  }
  void EndedEpoch(uint32_t epoch);

  // The first frame that a walk in this epoch may have left by a stale rule.
  std::optional<size_t> FirstStaleFrame(
      uint32_t epoch, absl::Span<const NativeFrame> frames) const;

 private:
  static constexpr uint32_t kStillInUse = UINT32_MAX;

  struct Taught {
    Mapping mapping;
    cairn_mapping described;
  };
  struct TakenBack {
    RuntimeAddress start;
    RuntimeAddress end;
    uint32_t last_epoch;  // In which BPF had it.
  };

  // The first that ends above `address`.
  std::vector<Taught>::const_iterator FirstAbove(RuntimeAddress address) const;
  void TakeBack(const Mapping& mapping);

  uint64_t token_;
  bool has_changes_ = false;
  std::vector<Taught> taught_;         // By address.
  std::vector<TakenBack> taken_back_;  // Oldest first.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TEACH_TAUGHT_PROCESS_H_
