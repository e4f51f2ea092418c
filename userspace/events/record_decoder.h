#ifndef CAIRN_USERSPACE_EVENTS_RECORD_DECODER_H_
#define CAIRN_USERSPACE_EVENTS_RECORD_DECODER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "userspace/events/sample_event.h"
#include "userspace/events/stack_copy.h"

namespace cairn {

// By which the records of several ring buffers are put in one order. 0 for a
// record that is due as soon as it is first in its ring.
int64_t RecordTime(absl::string_view record);

// Turns the records of BPF's ring buffer, in order, into samples. Nothing past
// this class knows their layout.
//
// A stack copy comes as several records ahead of its sample, and other CPUs'
// records can come in between. So the decoder holds the parts, by thread, until
// the sample arrives. A thread can have two under way, when a timer or the
// scheduler interrupts a uprobe. The later one is then finished first. Not
// thread-safe.
class RecordDecoder {
 public:
  // `record` is 8-byte aligned. There is no result for a part of a stack copy,
  // or for a malformed record. A result holds until the next call.
  std::optional<SampleEvent> Decode(absl::string_view record);

  // Drops the copies whose sample the ring had no room for. Call it now and
  // then; a copy survives one call.
  void DropOrphans();

  uint64_t malformed() const { return malformed_; }

 private:
  struct PendingCopy {
    StackCopy copy;
    uint64_t time_ns = 0;
    bool is_old = false;
  };

  std::optional<SampleEvent> DecodeSample(absl::string_view record);

  // Moves the copy that goes with a paused sample to `current_copy_`, if any
  // does.
  bool TakeCopyOf(const SampleEvent& sample, bool has_own_time);

  // Oldest first.
  absl::flat_hash_map<uint32_t, std::vector<PendingCopy>> copies_by_tid_;
  StackCopy current_copy_;
  uint64_t malformed_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_EVENTS_RECORD_DECODER_H_
