#ifndef CAIRN_USERSPACE_BASE_MEMORY_MAP_H_
#define CAIRN_USERSPACE_BASE_MEMORY_MAP_H_

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/base/errors.h"

namespace cairn {

struct Unmap {
  size_t size = 0;
  void operator()(void* address) const { munmap(address, size); }
};

// Memory shared with the kernel.
template <typename T>
using MemoryMap = std::unique_ptr<T, Unmap>;

template <typename T>
absl::StatusOr<MemoryMap<T>> MapShared(int fd, size_t offset, size_t size,
                                       int protection,
                                       const std::string& what) {
  void* address = mmap(nullptr, size, protection, MAP_SHARED, fd, offset);
  if (address == MAP_FAILED) return ErrnoError("cannot map " + what);
  return MemoryMap<T>(static_cast<T*>(address), Unmap{size});
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_MEMORY_MAP_H_
