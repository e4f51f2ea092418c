#ifndef CAIRN_USERSPACE_RUNTIMES_HOTSPOT_METHODS_H_
#define CAIRN_USERSPACE_RUNTIMES_HOTSPOT_METHODS_H_

#include <cstdint>
#include <optional>

#include "userspace/base/byte_reader.h"
#include "userspace/runtimes/hotspot/layout.h"
#include "userspace/runtimes/vm/virtual_machine.h"

namespace cairn::hotspot {

// One number of HotSpot's compressed streams.
uint32_t ReadCompressed(const Layout& layout, ByteReader& reader);

// The Method at `address`, with its lines by bytecode index. The caller must
// show afterwards that its class was loaded all the while.
std::optional<VmFunction> ReadMethod(const Layout& layout,
                                     ProcessMemory& memory, uint64_t address);

}  // namespace cairn::hotspot

#endif  // CAIRN_USERSPACE_RUNTIMES_HOTSPOT_METHODS_H_
