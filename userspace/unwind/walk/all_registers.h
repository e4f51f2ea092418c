#ifndef CAIRN_USERSPACE_UNWIND_WALK_ALL_REGISTERS_H_
#define CAIRN_USERSPACE_UNWIND_WALK_ALL_REGISTERS_H_

#include <array>
#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "cairn/walk.h"
#include "userspace/unwind/tables/frame_state.h"

namespace cairn {

// Reads a thread's memory at a multiple of 8.
using WordReader = absl::FunctionRef<bool(uint64_t address, uint64_t* word)>;

// Every general register of one frame, by DWARF number, as far as it is known.
// The walker in bpf/unwind follows three; a few frames need the others.
using AllRegisters = std::array<std::optional<uint64_t>, CAIRN_ARCH_REGISTERS>;

// The caller's, by what `state` says. A register that it does not mention keeps
// its value, as in gdb. `load_bias` is that of the state's binary.
AllRegisters RegistersOfCaller(const AllRegisters& callee,
                               const FrameState& state, uint64_t load_bias,
                               WordReader read);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_WALK_ALL_REGISTERS_H_
