#ifndef CAIRN_USERSPACE_QUERY_TABLES_INFO_FORMATS_H_
#define CAIRN_USERSPACE_QUERY_TABLES_INFO_FORMATS_H_

// The two forms of `cairn info`.

#include <string>

#include "userspace/query/load/inputs.h"

namespace cairn {

std::string FormatInfoAsText(const Inputs& inputs);
std::string FormatInfoAsJson(const Inputs& inputs);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_INFO_FORMATS_H_
