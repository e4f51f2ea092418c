#ifndef CAIRN_USERSPACE_HEAP_ALLOCATOR_SITES_H_
#define CAIRN_USERSPACE_HEAP_ALLOCATOR_SITES_H_

#include "userspace/capture/calls/heap_probes.h"
#include "userspace/elf/elf_file.h"

namespace cairn {

// Where to probe `file`: the functions of an allocator, if its symbols show
// one, and those by which a process comes to use other files. Most files have
// none. `with_symbols` is the file itself, or its debug file.
HeapSites FindHeapSites(const ElfFile& file, const ElfFile& with_symbols);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_HEAP_ALLOCATOR_SITES_H_
