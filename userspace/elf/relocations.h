#ifndef CAIRN_USERSPACE_ELF_RELOCATIONS_H_
#define CAIRN_USERSPACE_ELF_RELOCATIONS_H_

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "userspace/elf/elf_file.h"

namespace cairn {

struct Relocation {
  ElfAddress place;
  uint32_t symbol = 0;  // An index into .dynsym, or 0.
  uint64_t addend = 0;
};

// Streams the relocations that the loader applies to a 64-bit file.
void ForEachRelocation(const ElfFile& file,
                       absl::FunctionRef<void(const Relocation&)> visit);

// The name of the dynamic symbol that a relocation refers to.
std::string NameOfDynamicSymbol(const ElfFile& file, uint32_t symbol);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_RELOCATIONS_H_
