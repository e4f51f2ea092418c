#ifndef CAIRN_USERSPACE_ELF_DWARF_TYPES_SIGNATURE_READER_H_
#define CAIRN_USERSPACE_ELF_DWARF_TYPES_SIGNATURE_READER_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "userspace/base/strong_int.h"
#include "userspace/elf/dwarf_types/libdw_handle.h"
#include "userspace/elf/dwarf_types/signature.h"
#include "userspace/elf/dwarf_types/types.h"

namespace cairn {

// The signature of the function whose first instruction is at `entry`, if DWARF
// describes its parameters. `symbol` chooses among functions that were folded
// into one. `types` are those of `dwarf`.
std::optional<Signature> ReadSignature(const LibdwHandle& dwarf,
                                       DwarfTypes& types, ElfAddress entry,
                                       absl::string_view symbol);

// Whether a function of this name (plain, qualified or mangled) was inlined
// anywhere. This reads all of the DWARF.
bool WasInlined(const LibdwHandle& dwarf, absl::string_view name);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_DWARF_TYPES_SIGNATURE_READER_H_
