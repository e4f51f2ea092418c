#ifndef CAIRN_USERSPACE_UNWIND_DERIVE_CALLER_LOCATOR_H_
#define CAIRN_USERSPACE_UNWIND_DERIVE_CALLER_LOCATOR_H_

#include <optional>

#include "userspace/unwind/derive/machine_state.h"
#include "userspace/unwind/tables/frame_state.h"

namespace cairn {

// The caller's registers, given those at a function's entry or at its return.
MachineState CallerState(MachineState at_return);

// Says where `now` keeps the values that the registers have in `caller`, which
// is from the same run. Nothing if the stack pointer or the return address is
// out of reach. Without `trusts_sp`, nothing is found from the stack pointer.
std::optional<FrameState> LocateCaller(const MachineState& now,
                                       const MachineState& caller,
                                       bool trusts_sp);

// Whether the frame pointer points at the caller's, saved in this frame.
bool HasFrameRecord(const MachineState& now, const MachineState& caller);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_DERIVE_CALLER_LOCATOR_H_
