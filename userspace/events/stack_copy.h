#ifndef CAIRN_USERSPACE_EVENTS_STACK_COPY_H_
#define CAIRN_USERSPACE_EVENTS_STACK_COPY_H_

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "cairn/walk.h"

namespace cairn {

// A walk that BPF paused, and the pages of the stack from there up. These are
// users' secrets: they live until their sample is walked and reach no file.
struct StackCopy {
  struct Page {
    Page(uint64_t start, const uint8_t* from) : address(start) {
      std::memcpy(bytes.data(), from, bytes.size());
    }

    uint64_t address;
    std::array<uint8_t, CAIRN_PAGE_SIZE> bytes;
  };

  cairn_walk walk{};
  std::vector<Page> pages;  // Untouched ones are missing.

  // `address` is a multiple of 8.
  bool ReadWord(uint64_t address, uint64_t* word) const {
    for (const Page& page : pages) {
      if (address - page.address <= CAIRN_PAGE_SIZE - sizeof(*word)) {
        std::memcpy(word, &page.bytes[address - page.address], sizeof(*word));
        return true;
      }
    }
    return false;
  }
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_EVENTS_STACK_COPY_H_
