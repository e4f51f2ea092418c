#ifndef CAIRN_USERSPACE_TRACE_FIND_TRACED_FUNCTION_H_
#define CAIRN_USERSPACE_TRACE_FIND_TRACED_FUNCTION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/errors.h"
#include "userspace/base/strong_int.h"
#include "userspace/trace/arguments/capture_plan.h"
#include "userspace/trace/find/binary_finder.h"

namespace cairn {

inline constexpr size_t kMaxTracedFunctions = 512;

// One address to probe.
struct TracedFunction {
  std::string name;
  std::string declaration;  // Such as "f(point p, int n)".
  FileOffset offset;
  CapturePlan plan;
};

struct FunctionOptions {
  std::vector<std::string> debug_dirs;
  bool with_arguments = true;
  bool with_floats = false;
  WarningSink warn;
};

// Finds what `name` stands for (see FindEntryPoints) in `binary` and its debug
// file, and plans how to get each one's arguments.
absl::StatusOr<std::vector<TracedFunction>> FindTracedFunctions(
    const OpenBinary& binary, const std::string& name,
    const FunctionOptions& options);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_FIND_TRACED_FUNCTION_H_
