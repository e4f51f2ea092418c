#ifndef CAIRN_USERSPACE_RUNTIMES_RUBY_LOOP_H_
#define CAIRN_USERSPACE_RUNTIMES_RUBY_LOOP_H_

#include <optional>

#include "userspace/elf/elf_file.h"
#include "userspace/elf/exported_symbol.h"

namespace cairn::ruby {

// The code of vm_exec, which has one native frame for each group of Ruby's.
std::optional<ExportedSymbol> FindLoop(const ElfFile& file);

}  // namespace cairn::ruby

#endif  // CAIRN_USERSPACE_RUNTIMES_RUBY_LOOP_H_
