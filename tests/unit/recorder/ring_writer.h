#ifndef CAIRN_TESTS_UNIT_RECORDER_RING_WRITER_H_
#define CAIRN_TESTS_UNIT_RECORDER_RING_WRITER_H_

#include <linux/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "absl/strings/string_view.h"
#include "userspace/base/memory_map.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/sample_ring.h"

namespace cairn::test {

// The kernel's side of a BPF ring buffer, in memory with the same layout.
class RingWriter {
 public:
  explicit RingWriter(size_t size)
      : fd_(memfd_create("ring", MFD_CLOEXEC)), size_(size) {
    if (ftruncate(fd_.get(), 2 * page_ + size) != 0) abort();
    words_ = MapShared<uint64_t>(fd_.get(), 0, 2 * page_ + size,
                                 PROT_READ | PROT_WRITE, "a ring")
                 .value();
  }

  SampleRing Reader() const {
    return SampleRing::Map(fd_.get(), size_).value();
  }

  size_t size() const { return size_; }
  size_t used() const { return produced() - consumed_; }
  // What the reader has read is free only after this.
  void Reclaim() { consumed_ = *words_; }

  // False if there is no room. A busy record stays so until Commit.
  bool Write(absl::string_view record, bool is_busy = false) {
    const size_t total = BPF_RINGBUF_HDR_SZ + (record.size() + 7) / 8 * 8;
    if (used() + total >= size_) return false;
    last_header_ = reinterpret_cast<uint32_t*>(data() + produced() % size_);
    *last_header_ = record.size() | (is_busy ? BPF_RINGBUF_BUSY_BIT : 0);
    const size_t start = (produced() + BPF_RINGBUF_HDR_SZ) % size_;
    const size_t until_end = std::min(record.size(), size_ - start);
    std::memcpy(data() + start, record.data(), until_end);
    std::memcpy(data(), record.data() + until_end, record.size() - until_end);
    produced() += total;
    return true;
  }
  void Commit() { *last_header_ &= ~BPF_RINGBUF_BUSY_BIT; }

 private:
  uint64_t& produced() const { return words_.get()[page_ / sizeof(uint64_t)]; }
  char* data() const {
    return reinterpret_cast<char*>(words_.get()) + 2 * page_;
  }

  UniqueFd fd_;
  size_t size_;
  size_t page_ = getpagesize();
  MemoryMap<uint64_t> words_;
  uint64_t consumed_ = 0;
  uint32_t* last_header_ = nullptr;
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_UNIT_RECORDER_RING_WRITER_H_
