#ifndef CAIRN_USERSPACE_ELF_EXPORTED_SYMBOL_H_
#define CAIRN_USERSPACE_ELF_EXPORTED_SYMBOL_H_

#include <cstdint>
#include <optional>

#include "userspace/elf/elf_file.h"

namespace cairn {

struct ExportedSymbol {
  ElfAddress address;
  uint64_t size = 0;
};

// A function or variable that a 64-bit file defines for others. It goes by
// .gnu.hash, as the dynamic linker does, so it reads a few words of even the
// largest library.
std::optional<ExportedSymbol> FindExportedSymbol(const ElfFile& file,
                                                 const char* name);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_EXPORTED_SYMBOL_H_
