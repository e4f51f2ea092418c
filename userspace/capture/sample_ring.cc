#include "userspace/capture/sample_ring.h"

#include <linux/bpf.h>
#include <unistd.h>

#include <utility>

#include "userspace/base/status_macros.h"

namespace cairn {

absl::StatusOr<SampleRing> SampleRing::Map(int fd, size_t size) {
  const size_t page = getpagesize();
  ASSIGN_OR_RETURN(auto consumer,
                   MapShared<uint64_t>(fd, 0, page, PROT_READ | PROT_WRITE,
                                       "the ring buffer"));
  ASSIGN_OR_RETURN(
      auto producer,
      MapShared<char>(fd, page, page + size, PROT_READ, "the ring buffer"));
  RingBytes bytes(producer.get() + page, size);
  return SampleRing(std::move(consumer), std::move(producer), std::move(bytes));
}

SampleRing::SampleRing(MemoryMap<uint64_t> consumer, MemoryMap<char> producer,
                       RingBytes bytes)
    : consumer_(std::move(consumer)),
      producer_(std::move(producer)),
      bytes_(std::move(bytes)) {}

bool SampleRing::Drain(absl::FunctionRef<void(absl::string_view)> visit) {
  const uint64_t end = __atomic_load_n(
      reinterpret_cast<const uint64_t*>(producer_.get()), __ATOMIC_ACQUIRE);
  for (uint64_t position = *consumer_; position < end;) {
    const uint32_t header =
        __atomic_load_n(reinterpret_cast<const uint32_t*>(bytes_.At(position)),
                        __ATOMIC_ACQUIRE);
    if ((header & BPF_RINGBUF_BUSY_BIT) != 0) return false;
    const uint32_t size = header & ~BPF_RINGBUF_DISCARD_BIT;
    position += BPF_RINGBUF_HDR_SZ;
    if (size == header) visit(bytes_.Record(position, size));
    position += (size + 7) & ~7U;
    __atomic_store_n(consumer_.get(), position, __ATOMIC_RELEASE);
  }
  return true;
}

}  // namespace cairn
