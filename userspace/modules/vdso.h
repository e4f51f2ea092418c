#ifndef CAIRN_USERSPACE_MODULES_VDSO_H_
#define CAIRN_USERSPACE_MODULES_VDSO_H_

#include <cstdint>

#include "userspace/base/proc_view.h"
#include "userspace/base/unique_fd.h"

namespace cairn {

// A file with the running kernel's 64-bit vDSO; null if there is none.
SharedFd CopyOwnVdso();

// Only 32-bit tasks have the 32-bit one mapped. Null if it is not there.
SharedFd CopyVdso32(const ProcView& proc, uint32_t tid, uint64_t start,
                    uint64_t size);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_VDSO_H_
