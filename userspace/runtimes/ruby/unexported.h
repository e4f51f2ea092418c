#ifndef CAIRN_USERSPACE_RUNTIMES_RUBY_UNEXPORTED_H_
#define CAIRN_USERSPACE_RUNTIMES_RUBY_UNEXPORTED_H_

// What Ruby has no symbol or header for, from the code of functions that it
// does export.

#include <array>
#include <cstdint>
#include <optional>

#include "userspace/elf/elf_file.h"
#include "userspace/elf/exported_symbol.h"

namespace cairn::ruby {

// The code of vm_exec, which has one native frame for each group of Ruby's.
std::optional<ExportedSymbol> FindLoop(const ElfFile& file);

// Where the VM points at its heap, and where that counts its collections.
std::optional<std::array<uint64_t, 2>> FindCollectionCount(const ElfFile& file);

}  // namespace cairn::ruby

#endif  // CAIRN_USERSPACE_RUNTIMES_RUBY_UNEXPORTED_H_
