#ifndef CAIRN_USERSPACE_RUNTIMES_PYTHON_LINE_TABLE_H_
#define CAIRN_USERSPACE_RUNTIMES_PYTHON_LINE_TABLE_H_

#include <vector>

#include "userspace/runtimes/runtime.h"

namespace cairn::python {

// Of Python 3.`minor_version`. Positions are in bytes. A table that is cut or
// damaged gives the ranges before that.
std::vector<RuntimeFunction::LineRange> DecodeLineTable(
    int minor_version, const Definition& definition);

}  // namespace cairn::python

#endif  // CAIRN_USERSPACE_RUNTIMES_PYTHON_LINE_TABLE_H_
