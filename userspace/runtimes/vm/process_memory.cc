#include "userspace/runtimes/vm/process_memory.h"

#include <cstring>
#include <optional>

namespace cairn {

void ProcessMemory::Open(uint32_t tid) {
  constexpr uint64_t kBytesPerRefill = 48 << 20;
  tid_ = tid;
  is_readable_ = true;
  if (const int64_t now = host_.clock.Now(); now >= next_refill_ns_) {
    next_refill_ns_ = now + kNanosPerSecond / 4;
    budget_ = kBytesPerRefill;
  }
}

bool ProcessMemory::Spend(size_t size) {
  constexpr uint64_t kBytesPerCall = 512;
  is_readable_ =
      is_readable_ && size < budget_ && size + kBytesPerCall < budget_;
  if (is_readable_) budget_ -= size + kBytesPerCall;
  return is_readable_;
}

size_t ProcessMemory::ReadSome(uint64_t address, void* to, size_t size) {
  std::optional<size_t> read = host_.proc.ReadMemory(pid_, address, to, size);
  if (!read) read = host_.proc.ReadMemory(tid_, address, to, size);
  is_readable_ = read.has_value();
  return read.value_or(0);
}

bool ProcessMemory::Read(uint64_t address, void* to, size_t size) {
  if (Spend(size) && ReadSome(address, to, size) == size) return true;
  std::memset(to, 0, size);
  return false;
}

std::string ProcessMemory::Bytes(uint64_t address, size_t size) {
  if (size == 0 || !Spend(size)) return "";
  std::string bytes(size, '\0');
  bytes.resize(ReadSome(address, bytes.data(), size));
  return bytes;
}

std::string ProcessMemory::CString(uint64_t address) {
  constexpr size_t kLongest = 96;
  const std::string bytes = Bytes(address, kLongest);
  const size_t end = bytes.find('\0');
  return end == std::string::npos ? "" : bytes.substr(0, end);
}

}  // namespace cairn
