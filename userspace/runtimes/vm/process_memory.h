#ifndef CAIRN_USERSPACE_RUNTIMES_VM_PROCESS_MEMORY_H_
#define CAIRN_USERSPACE_RUNTIMES_VM_PROCESS_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "userspace/base/proc_view.h"

namespace cairn {

// Reads a living process's memory, which may hold anything. A read that fails
// gives zeros. Reads have a budget in each stretch of time, so that a process
// with forged state cannot take the reader away from other processes' samples.
class ProcessMemory {
 public:
  ProcessMemory(Host host, uint32_t pid) : host_(host), pid_(pid) {}

  // Begins a piece of work. `tid` serves if the main thread has ended.
  void Open(uint32_t tid);
  // Reads fail until the next Open.
  void Close() { is_readable_ = false; }
  // False once a read has failed for a reason other than its address.
  bool is_readable() const { return is_readable_; }

  bool Read(uint64_t address, void* to, size_t size);
  template <typename T = uint64_t>
  T Get(uint64_t address) {
    T value{};
    Read(address, &value, sizeof(value));
    return value;
  }
  // As many of them as can be read.
  std::string Bytes(uint64_t address, size_t size);
  std::string CString(uint64_t address);

 private:
  bool Spend(size_t size);
  size_t ReadSome(uint64_t address, void* to, size_t size);

  Host host_;
  uint32_t pid_;
  uint32_t tid_ = 0;
  bool is_readable_ = false;
  uint64_t budget_ = 0;
  int64_t next_refill_ns_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_VM_PROCESS_MEMORY_H_
