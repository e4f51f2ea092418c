#ifndef CAIRN_USERSPACE_TRACE_PRINT_VALUE_PRINTER_H_
#define CAIRN_USERSPACE_TRACE_PRINT_VALUE_PRINTER_H_

#include <set>
#include <string>

#include "userspace/trace/arguments/argument_value.h"

namespace cairn {

enum class Notation {
  kDebugger,  // {x = 1, name = 0x4006f0 "abc"}
  kJson,      // {"x":1,"name":"abc"}
};

// Adds to `gaps` the reason for each part that it prints as unknown.
std::string PrintValue(const ArgumentValue& value, Notation notation,
                       std::set<Gap>& gaps);

// A line that tells the user what a gap means, and its cure.
const char* ExplainGap(Gap gap);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_PRINT_VALUE_PRINTER_H_
