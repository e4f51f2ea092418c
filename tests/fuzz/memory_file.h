#ifndef CAIRN_TESTS_FUZZ_MEMORY_FILE_H_
#define CAIRN_TESTS_FUZZ_MEMORY_FILE_H_

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <utility>

#include "userspace/base/file.h"

namespace cairn::test {

inline SharedFd MemoryFile(const uint8_t* data, size_t size) {
  UniqueFd file(memfd_create("input", MFD_CLOEXEC));
  WriteAll(file.get(), {reinterpret_cast<const char*>(data), size})
      .IgnoreError();
  return Share(std::move(file));
}

}  // namespace cairn::test

#endif  // CAIRN_TESTS_FUZZ_MEMORY_FILE_H_
