#ifndef CAIRN_USERSPACE_TRACE_ARGUMENTS_ARGUMENT_PLACES_H_
#define CAIRN_USERSPACE_TRACE_ARGUMENTS_ARGUMENT_PLACES_H_

#include <vector>

#include "userspace/elf/dwarf_types/signature.h"
#include "userspace/trace/arguments/convention.h"

namespace cairn {

// How free the compiler was to change the way a function is called.
enum class Linkage {
  kGlobal,
  kLocal,
  kClone,  // A copy made for some callers, such as f.isra.0.
};

// Where each parameter is at the first instruction: by `convention` where that
// is known to hold, else by DWARF's locations, else nowhere.
std::vector<Placement> LocateArguments(const Signature& signature,
                                       Linkage linkage,
                                       const Convention& convention);

// Clang lets a caller leave junk for a parameter that it can see is unused.
// Such a parameter has no location, but neither do some that are used.
bool MayHoldJunk(const Signature& signature, const Parameter& parameter,
                 const Placement& placement);

// Stands in for a function without DWARF: a word for each argument register.
Signature RawRegisterSignature(const Convention& convention);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_ARGUMENTS_ARGUMENT_PLACES_H_
