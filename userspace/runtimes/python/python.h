#ifndef CAIRN_USERSPACE_RUNTIMES_PYTHON_PYTHON_H_
#define CAIRN_USERSPACE_RUNTIMES_PYTHON_PYTHON_H_

#include "userspace/runtimes/runtime.h"

namespace cairn {

// CPython. Its walker is in bpf/runtimes/python/.
const Runtime& PythonRuntime();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_PYTHON_PYTHON_H_
