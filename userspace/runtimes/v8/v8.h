#ifndef CAIRN_USERSPACE_RUNTIMES_V8_V8_H_
#define CAIRN_USERSPACE_RUNTIMES_V8_V8_H_

#include "userspace/runtimes/runtime.h"

namespace cairn {

// The JavaScript engine of Node.
const Runtime& V8Runtime();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_V8_V8_H_
