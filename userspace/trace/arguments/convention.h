#ifndef CAIRN_USERSPACE_TRACE_ARGUMENTS_CONVENTION_H_
#define CAIRN_USERSPACE_TRACE_ARGUMENTS_CONVENTION_H_

#include <cstdint>
#include <vector>

#include "userspace/elf/dwarf_types/signature.h"

namespace cairn {

struct NamedRegister {
  const char* name;
  uint32_t number;
};

// What arch/NAME/calling_convention.h provides. Registers go by their DWARF
// numbers.
struct Convention {
  uint16_t machine;  // ELF's e_machine.
  std::vector<NamedRegister> integer_arguments;
  uint32_t integer_register_count;
  uint32_t first_float_register;
  uint32_t stack_pointer;
  // How far above the stack pointer the CFA is at a first instruction.
  int64_t cfa_offset;
  // Where a caller puts each parameter. The list ends before the first one
  // that cannot be placed, since those after it depend on it.
  std::vector<Placement> (*place)(const Signature&);
};

// Hands out the stack slots of a call's arguments, in order. They go upwards
// from the CFA (canonical frame address), which is the caller's stack pointer
// at the call. It keeps where the last slot ended.
class ArgumentStack {
 public:
  Piece Push(uint64_t size, uint64_t alignment) {
    const uint64_t start = RoundUp(end_, alignment);
    end_ = RoundUp(start + size, 8);
    return Piece::OnStack(static_cast<int64_t>(start), size);
  }

 private:
  static uint64_t RoundUp(uint64_t number, uint64_t unit) {
    return (number + unit - 1) / unit * unit;
  }

  uint64_t end_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_ARGUMENTS_CONVENTION_H_
