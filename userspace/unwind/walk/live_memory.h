#ifndef CAIRN_USERSPACE_UNWIND_WALK_LIVE_MEMORY_H_
#define CAIRN_USERSPACE_UNWIND_WALK_LIVE_MEMORY_H_

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "cairn/walk.h"
#include "userspace/base/proc_view.h"

namespace cairn {

// Reads words from a living thread's process, for the length of one walk. It
// keeps the rest of the last page that it read, since the next word is mostly
// there and a read is a system call.
class LiveMemory {
 public:
  LiveMemory(const ProcView& proc, uint32_t tid) : proc_(proc), tid_(tid) {}

  bool operator()(uint64_t address, uint64_t* word) const {
    if (address - start_ >= size_ ||
        size_ - (address - start_) < sizeof(*word)) {
      Fill(address);
      if (size_ < sizeof(*word)) return false;
    }
    std::memcpy(word, &window_[address - start_], sizeof(*word));
    return true;
  }

 private:
  // Up to the page's end, as the next page may not be there.
  void Fill(uint64_t address) const {
    const size_t wanted =
        std::max(CAIRN_PAGE_SIZE - address % CAIRN_PAGE_SIZE, sizeof(uint64_t));
    start_ = address;
    size_ = proc_.ReadMemory(tid_, address, window_, wanted).value_or(0);
  }

  const ProcView& proc_;
  uint32_t tid_;
  mutable uint64_t start_ = 0;
  mutable uint64_t size_ = 0;
  mutable uint8_t window_[CAIRN_PAGE_SIZE];
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_WALK_LIVE_MEMORY_H_
