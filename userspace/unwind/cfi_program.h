#ifndef CAIRN_USERSPACE_UNWIND_CFI_PROGRAM_H_
#define CAIRN_USERSPACE_UNWIND_CFI_PROGRAM_H_

#include "userspace/unwind/cfi_entry.h"
#include "userspace/unwind/rule_row.h"

namespace cairn {

// Runs a function's call frame instructions. The rows cover all of it, in
// order; from a damaged instruction on, they stop the walk.
RuleRows RunCfiProgram(const Fde& fde);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_CFI_PROGRAM_H_
