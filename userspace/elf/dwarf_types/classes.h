#ifndef CAIRN_USERSPACE_ELF_DWARF_TYPES_CLASSES_H_
#define CAIRN_USERSPACE_ELF_DWARF_TYPES_CLASSES_H_

#include "userspace/elf/dwarf_types/entries.h"

namespace cairn {

// Whether a class's own declarations make it "non-trivial for the purposes of
// calls" in the Itanium C++ ABI. Its members and bases can do so too.
bool ForbidsBitwiseCopy(Dwarf_Die record);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_DWARF_TYPES_CLASSES_H_
