#ifndef CAIRN_USERSPACE_CAPTURE_SAMPLE_RING_H_
#define CAIRN_USERSPACE_CAPTURE_SAMPLE_RING_H_

#include <cstddef>
#include <cstdint>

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

 private:
  SampleRing(MemoryMap<uint64_t> consumer, MemoryMap<char> producer,
             RingBytes bytes);

  MemoryMap<uint64_t> consumer_;
  MemoryMap<char> producer_;  // Its position's page, then the data.
  RingBytes bytes_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_SAMPLE_RING_H_
