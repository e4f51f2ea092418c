#ifndef CAIRN_USERSPACE_HEAP_FUNCTION_EDGES_H_
#define CAIRN_USERSPACE_HEAP_FUNCTION_EDGES_H_

// The instructions at which a function's calls can be seen to begin and to end.

#include <vector>

#include "userspace/elf/elf_file.h"

namespace cairn {

// The first instruction from `start` on that is cheap to probe, if every call
// reaches it with the stack pointer and that many arguments unchanged.
// Otherwise `start`.
ElfAddress CheapestEntry(const ElfFile& file, ElfAddress start, int arguments);

// The return instructions that jumps lead to from the `pending` addresses, also
// in other functions of the file. A jump through a register is not followed.
std::vector<ElfAddress> FindExits(const ElfFile& file,
                                  std::vector<ElfAddress> pending);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_HEAP_FUNCTION_EDGES_H_
