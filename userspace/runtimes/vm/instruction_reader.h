#ifndef CAIRN_USERSPACE_RUNTIMES_VM_INSTRUCTION_READER_H_
#define CAIRN_USERSPACE_RUNTIMES_VM_INSTRUCTION_READER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "arch/instruction.h"
#include "userspace/runtimes/vm/process_memory.h"

namespace cairn {

// Decodes a living process's instructions, with one read for each run of them.
class InstructionReader {
 public:
  // Addresses count from `base`, and so do the targets of jumps.
  explicit InstructionReader(ProcessMemory& memory, uint64_t base = 0)
      : memory_(memory), base_(base) {}

  std::optional<arch::Instruction> At(uint64_t address) {
    constexpr size_t kLongestInstruction = 16;
    constexpr size_t kBytesPerRead = 256;
    if (address < bytes_at_ ||
        address + kLongestInstruction > bytes_at_ + bytes_.size()) {
      bytes_ = memory_.Bytes(base_ + address, kBytesPerRead);
      bytes_at_ = address;
    }
    return arch::DecodeInstruction(
        absl::ClippedSubstr(bytes_, address - bytes_at_), address);
  }

 private:
  ProcessMemory& memory_;
  uint64_t base_;
  std::string bytes_;
  uint64_t bytes_at_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_VM_INSTRUCTION_READER_H_
