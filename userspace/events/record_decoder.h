#ifndef CAIRN_USERSPACE_EVENTS_RECORD_DECODER_H_
#define CAIRN_USERSPACE_EVENTS_RECORD_DECODER_H_

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "cairn/record.h"
#include "cairn/wait.h"
#include "userspace/events/stack_copy.h"

namespace cairn {

// A checked cairn_sample. It points into the record's bytes and the decoder.
struct SampleEvent {
  const cairn_sample_head* head = nullptr;
  absl::Span<const uint64_t> user_frames;  // Both leaf first.
  absl::Span<const uint64_t> kernel_frames;
  absl::string_view payload;
  // Goes on from the last user frame. Null if BPF sent none.
  const StackCopy* stack_copy = nullptr;
  // In the payload of a wait's records; see cairn/wait.h.
  const cairn_wait* wait = nullptr;
  const cairn_walk* sleeper = nullptr;
};

// Turns the ring's records, in order, into samples.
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
    bool is_old = false;
  };

  std::optional<SampleEvent> DecodeSample(absl::string_view record);

  absl::flat_hash_map<uint32_t, PendingCopy> copies_by_tid_;
  StackCopy current_copy_;
  uint64_t malformed_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_EVENTS_RECORD_DECODER_H_
