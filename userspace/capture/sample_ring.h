#ifndef CAIRN_USERSPACE_CAPTURE_SAMPLE_RING_H_
#define CAIRN_USERSPACE_CAPTURE_SAMPLE_RING_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "userspace/base/memory_map.h"
#include "userspace/capture/ring_bytes.h"

namespace cairn {

// Reads a BPF ring buffer, such as the one that samples arrive in. It keeps the
// buffer mapped, with the kernel's write position and our read position. Drain
// never blocks, and is for one thread at a time. Unlike libbpf's reader it maps
// the data once, not twice, and it returns even while producers keep up with
// it.
class SampleRing {
 public:
  static absl::StatusOr<SampleRing> Map(int fd, size_t size);

  // Visits the records written before the call. False if it had to stop at one
  // that was still being written.
  bool Drain(absl::FunctionRef<void(absl::string_view)> visit);

  // The same a step at a time. Look lets Front see the records written so far.
  void Look();
  // Nothing at their end, or at a record that is still being written. It holds
  // until Pop.
  std::optional<absl::string_view> Front();
  void Pop();
  // Whether all that Look let in has been read.
  bool is_drained() const { return position_ >= end_; }

 private:
  SampleRing(MemoryMap<uint64_t> consumer, MemoryMap<char> producer,
             RingBytes bytes);

  MemoryMap<uint64_t> consumer_;
  MemoryMap<char> producer_;  // Its position's page, then the data.
  RingBytes bytes_;
  uint64_t position_ = 0;
  uint64_t next_position_ = 0;  // Past the record that Front gave.
  uint64_t end_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_SAMPLE_RING_H_
