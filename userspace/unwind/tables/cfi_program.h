#ifndef CAIRN_USERSPACE_UNWIND_TABLES_CFI_PROGRAM_H_
#define CAIRN_USERSPACE_UNWIND_TABLES_CFI_PROGRAM_H_

#include "userspace/unwind/tables/cfi_entry.h"
#include "userspace/unwind/tables/frame_state.h"

namespace cairn {

// Runs a function's call frame instructions. The states cover all of it, in
// order; from a damaged instruction on, they have no CFA.
void RunCfiProgram(Fde fde, StateVisitor visit);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TABLES_CFI_PROGRAM_H_
