#ifndef CAIRN_USERSPACE_RUNTIMES_HOTSPOT_HOTSPOT_H_
#define CAIRN_USERSPACE_RUNTIMES_HOTSPOT_HOTSPOT_H_

#include "userspace/runtimes/runtime.h"

namespace cairn {

// The Java virtual machine of OpenJDK.
const Runtime& HotSpotRuntime();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_HOTSPOT_HOTSPOT_H_
