#include "userspace/base/huge_pages.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>

namespace cairn {

void PreferHugePages() {
  constexpr size_t kHugePage = size_t{2} << 20;
  constexpr size_t kRoom = size_t{1} << 30;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  // Only addresses: no page is touched, and the advice outlasts the block.
  void* const room = std::aligned_alloc(kHugePage, kRoom);
  if (room != nullptr) madvise(room, kRoom, MADV_HUGEPAGE);
  std::free(room);
}

}  // namespace cairn
