#ifndef CAIRN_USERSPACE_RUNTIMES_RUBY_LINE_TABLE_H_
#define CAIRN_USERSPACE_RUNTIMES_RUBY_LINE_TABLE_H_

#include <cstddef>
#include <vector>

#include "userspace/runtimes/runtime.h"

namespace cairn::ruby {

// By a frame's pc, in bytes from the start of its code. Each entry of the
// definition's table has `entry_size` bytes, and begins with its line.
std::vector<RuntimeFunction::LineRange> DecodeLineTable(
    const Definition& definition, size_t entry_size);

}  // namespace cairn::ruby

#endif  // CAIRN_USERSPACE_RUNTIMES_RUBY_LINE_TABLE_H_
