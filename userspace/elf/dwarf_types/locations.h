#ifndef CAIRN_USERSPACE_ELF_DWARF_TYPES_LOCATIONS_H_
#define CAIRN_USERSPACE_ELF_DWARF_TYPES_LOCATIONS_H_

#include "userspace/base/strong_int.h"
#include "userspace/elf/dwarf_types/entries.h"
#include "userspace/elf/dwarf_types/signature.h"

namespace cairn {

// Whether `parameter` moves about, as it only does in optimized code.
bool HasLocationList(Dwarf_Die parameter);

// Sets the locations of `parameter` from `described`, a parameter of the
// optimized `function` that starts at `entry`. A place that only holds after
// the prologue, or that has to be computed, is left out of `at_entry`.
void ReadLocations(Dwarf_Die function, ElfAddress entry, Dwarf_Die described,
                   Parameter& parameter);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_DWARF_TYPES_LOCATIONS_H_
