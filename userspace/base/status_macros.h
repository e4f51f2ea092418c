#ifndef CAIRN_USERSPACE_BASE_STATUS_MACROS_H_
#define CAIRN_USERSPACE_BASE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(expression)                             \
  do {                                                          \
    if (absl::Status failure_ = (expression); !failure_.ok()) { \
      return failure_;                                          \
    }                                                           \
  } while (false)

#define CAIRN_PASTE_TOKENS(a, b) a##b
#define CAIRN_PASTE(a, b) CAIRN_PASTE_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define CAIRN_ASSIGN_OR_RETURN(result, target, ...)    \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSIGN_OR_RETURN(target, ...) \
  CAIRN_ASSIGN_OR_RETURN(CAIRN_PASTE(result_, __LINE__), target, __VA_ARGS__)

#endif  // CAIRN_USERSPACE_BASE_STATUS_MACROS_H_
