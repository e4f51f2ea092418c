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
  Look();
  for (; const std::optional<absl::string_view> record = Front(); Pop()) {
    visit(*record);
  }
  return is_drained();
}

void SampleRing::Look() {
  end_ = __atomic_load_n(reinterpret_cast<const uint64_t*>(producer_.get()),
                         __ATOMIC_ACQUIRE);
}

std::optional<absl::string_view> SampleRing::Front() {
  for (; !is_drained(); Pop()) {
    const uint32_t header =
        __atomic_load_n(reinterpret_cast<const uint32_t*>(bytes_.At(position_)),
                        __ATOMIC_ACQUIRE);
    if ((header & BPF_RINGBUF_BUSY_BIT) != 0) break;
    const uint32_t size = header & ~BPF_RINGBUF_DISCARD_BIT;
    const uint64_t start = position_ + BPF_RINGBUF_HDR_SZ;
    next_position_ = start + ((size + 7) & ~7U);
    if (size == header) return bytes_.Record(start, size);
  }
  return std::nullopt;
}

void SampleRing::Pop() {
  position_ = next_position_;
  __atomic_store_n(consumer_.get(), position_, __ATOMIC_RELEASE);
}

}  // namespace cairn
