#ifndef CAIRN_USERSPACE_MODULES_JIT_JIT_PROCESS_H_
#define CAIRN_USERSPACE_MODULES_JIT_JIT_PROCESS_H_

#include <cstdint>

#include "userspace/base/proc_view.h"
#include "userspace/modules/module_origin.h"
#include "userspace/profile/module.h"

namespace cairn {

// Its numbers, without descriptors. own_pid is 0 if the process is gone.
JitProcess DescribeJitProcess(Host host, uint32_t pid, uint32_t tid);

// An ID that no other module has, on any host.
BuildId NewInstanceId();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_JIT_JIT_PROCESS_H_
