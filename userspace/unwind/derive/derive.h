#ifndef CAIRN_USERSPACE_UNWIND_DERIVE_DERIVE_H_
#define CAIRN_USERSPACE_UNWIND_DERIVE_DERIVE_H_

// Unwind information for code that has none, from its instructions.
//
// The code is run symbolically from the instruction in question to a return,
// which shows where the return address and the saved registers are. That takes
// no symbol, and no guess at where the function begins. Only for code that
// never returns is the function's entry looked for, and run from there.

#include <cstdint>

#include "userspace/unwind/derive/code_reader.h"
#include "userspace/unwind/tables/frame_state.h"

namespace cairn {

struct DerivationRequest {
  uint64_t instruction = 0;  // Its first byte.
  CodeRange bounds;          // The stretch without tables that it lies in.
};

// Visits the instruction and others about it, in no order. A state that has no
// return address is that of a thread's or a fiber's first frame. False, with
// nothing visited, if the code does not make its frame certain.
bool DeriveByReturn(CodeReader& code, const DerivationRequest& request,
                    StateVisitor visit);
bool DeriveByEntry(CodeReader& code, const DerivationRequest& request,
                   StateVisitor visit);

inline bool DeriveStates(CodeReader& code, const DerivationRequest& request,
                         StateVisitor visit) {
  return DeriveByReturn(code, request, visit) ||
         DeriveByEntry(code, request, visit);
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_DERIVE_DERIVE_H_
