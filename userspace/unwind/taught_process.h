#ifndef CAIRN_USERSPACE_UNWIND_TAUGHT_PROCESS_H_
#define CAIRN_USERSPACE_UNWIND_TAUGHT_PROCESS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "cairn/rule_tables.h"
#include "userspace/process/address_space.h"

namespace cairn {

// The mappings that BPF has been told of one process, and those taken back.
//
// BPF cannot see a library being replaced, so it goes on with the old one's
// rules until it gets a new table. Each sample says in which epoch it was
// walked, and so what was walked by a stale rule can be cut off afterwards.
class TaughtProcess {
 public:
  explicit TaughtProcess(uint64_t address_space_token)
      : token_(address_space_token) {}

  uint64_t token() const { return token_; }

  bool Knows(RuntimeAddress address) const;
  // The oldest makes room if need be.
  void Add(const Mapping& mapping, const cairn_mapping& described);
  // Takes back what `memory` no longer holds.
  void Revise(const AddressSpace& memory);
  void TakeAllBack();

  bool has_changes() const { return has_changes_; }
  // The table to give BPF. If ends_epoch(), call EndedEpoch afterwards.
  cairn_process_table Publish();
  bool ends_epoch() const {
    return !taken_back_.empty() && taken_back_.back().last_epoch == kStillInUse;
  }
  void EndedEpoch(uint32_t epoch);

  // The first frame that a walk in this epoch may have left by a stale rule.
  std::optional<size_t> FirstStaleFrame(
      uint32_t epoch, absl::Span<const uint64_t> frames) const;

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

  void TakeBack(const Mapping& mapping);

  uint64_t token_;
  uint32_t generation_ = 0;
  bool has_changes_ = false;
  std::vector<Taught> taught_;
  std::vector<TakenBack> taken_back_;  // Oldest first.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TAUGHT_PROCESS_H_
